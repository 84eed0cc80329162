# A lending library's log: objects, blocks, hashes, regular expressions, formatting, sorting, exceptions and JSON.
require "json"
require "set"

Book = Struct.new(:id, :title, :year, :tags)

class Unavailable < StandardError; end

class Library
  include Enumerable

  def initialize(books)
    @books = books.to_h { |book| [book.id, book] }
    @lent = {}
    @history = Hash.new { |all, reader| all[reader] = [] }
  end

  attr_reader :history

  def each(&block) = @books.each_value(&block)

  def borrow(reader, id)
    raise Unavailable, "book #{id} is with #{@lent[id]}" if @lent.key?(id)

    @lent[id] = reader
    @history[reader] << @books.fetch(id)
  end

  def give_back(_reader, id) = @lent.delete(id)
end

random = Random.new(1)
words = Array.new(800) { Array.new(random.rand(2..4)) { %w[ka lo mi ren tu sha vor el].sample(random:) }.join }
17.times do
  library = Library.new(Array.new(2000) do |id|
    Book.new(id, words.sample(3, random:).map(&:capitalize).join(" "), random.rand(1900..2020), words.sample(2, random:))
  end)
  log = Array.new(15_000) do |minute|
    format("%02d:%02d %s %s #%d", minute / 60 % 24, minute % 60, words[random.rand(300)],
           random.rand < 0.3 ? "borrow" : "give_back", random.rand(2000))
  end
  refused = log.count do |line|
    entry = line.match(/\A\d+:\d+ (?<reader>\w+) (?<action>\w+) #(?<id>\d+)\z/)
    library.public_send(entry[:action], entry[:reader], entry[:id].to_i)
    false
  rescue Unavailable
    true
  end
  tastes = library.history.transform_values { |books| books.flat_map(&:tags).to_set }
  alike = tastes.keys.first(60).combination(2).max_by { |one, other| (tastes[one] & tastes[other]).size }
  decades = library.group_by { |book| book.year / 10 }.transform_values do |books|
    books.sort_by { |book| [book.year, book.title] }.map(&:to_h)
  end
  common = library.flat_map { |book| book.title.downcase.split }.tally.max_by(3) { |word, count| [count, word] }
  puts [refused, alike, JSON.parse(JSON.generate(decades)).size, common].inspect
end
