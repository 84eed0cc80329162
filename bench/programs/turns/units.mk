# Compiles eight small files and links them.
units := $(foreach number,1 2 3 4 5 6 7 8,unit$(number).o)

checksum: units.so
	@cksum $<
units.so: $(units)
	@gcc -shared -nostdlib -o $@ $^
$(units): unit%.o: unit.c
	@gcc -O1 -fPIC -Dsum=sum$* -c -o $@ $<
