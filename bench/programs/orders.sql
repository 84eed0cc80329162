-- A shop's books, for the sqlite3 shell: loading, indexes, joins, grouping, window functions, text, JSON and updates.
create table customer(id integer primary key, name text not null, city text not null, since text not null);
create table product(id integer primary key, title text not null, kind text not null, cents integer not null);
create table sale(id integer primary key, customer integer not null, product integer not null,
                  amount integer not null check (amount > 0), day text not null, note text);
create table audit(sale integer, change text);
create trigger amended after update of amount on sale begin
  insert into audit values (new.id, json_object('from', old.amount, 'to', new.amount));
end;

begin;
insert into customer
  select value, printf('%s %s-%d', char(65 + value % 26), hex(value * 31 % 977), value), 'city ' || (value * 17 % 211),
         date('2015-01-01', '+' || (value * 13 % 3000) || ' days')
  from generate_series(1, 8000);
insert into product
  select value, 'product ' || (value * 7919 % 10007), 'kind ' || (value % 23), 99 + value * 613 % 20000
  from generate_series(1, 2000);
with recursive draw(i, state) as (
  select 1, 12345 union all select i + 1, state * 48271 % 2147483647 from draw where i < 180000)
insert into sale
  select i, 1 + state % 8000, 1 + state / 8000 % 2000, 1 + state % 7, date('2023-01-01', '+' || (i / 250) || ' days'),
         case when state % 3 = 0 then json_object('gift', state % 2, 'code', printf('%08x', state)) end
  from draw;
create index sale_by_customer on sale(customer, day);
create index sale_by_product on sale(product);
create index customer_by_name on customer(name collate nocase);
commit;

.mode csv
select city, kind, sum(amount * cents) as total, count(distinct customer)
  from sale join customer on customer.id = sale.customer join product on product.id = sale.product
  group by 1, 2 order by total desc limit 500;
select strftime('%Y-%m', day) as month, count(*), round(avg(amount), 3) from sale group by month;
select * from (
  select customer, day, sum(amount) over by_day as so_far, rank() over by_day as place
  from sale where customer <= 4000 window by_day as (partition by customer order by day)) where place = 5;
select upper(substr(note ->> 'code', 1, 3)) as prefix, count(*) from sale where note ->> 'gift' group by prefix;
select name, (select max(day) from sale where customer = customer.id) from customer
  where name like '%3%-%1' or city glob '*1[0-4]' order by name collate nocase;
select title, length(group_concat(day)) from product join sale on sale.product = product.id group by product.id;

update sale set amount = amount + 1 where product in (select id from product where cents < 4000);
delete from sale where id % 5 = 0;
select count(*), sum(change ->> 'to') from audit where exists (select 1 from sale where id = audit.sale);
pragma integrity_check;
