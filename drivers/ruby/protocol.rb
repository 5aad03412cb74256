# frozen_string_literal: true

require 'did_you_mean'
require 'json'

# A request that this driver will not carry out. The message is for the user.
class Refusal < StandardError
  def self.unknown(owner, name, known)
    near = DidYouMean::SpellChecker.new(dictionary: known).correct(name).first
    new("#{owner} has no option \"#{name}\"#{"; did you mean \"#{near}\"?" if near}")
  end

  def describe = { message: message }
end

# A portable key that the library cannot express.
class Unsupported < Refusal
  def initialize(key, reason)
    super("#{key} is not supported: #{reason}")
  end

  def describe = { message: message, unsupported: true }
end

# Descriptors 3 and 4. Any thread may send.
class Channel
  def initialize
    @lock = Mutex.new
    @out = IO.new(4, 'w:UTF-8')
    @out.sync = true
  end

  def each_request
    IO.new(3, 'r:UTF-8').each_line { |line| yield JSON.parse(line) }
  end

  def send_message(message)
    @lock.synchronize { @out.write("#{JSON.generate(message)}\n") }
  end

  def succeed(request, extra = {}) = send_message(id: request['id'], ok: true, **extra)

  def refuse(request, error) = send_message(id: request['id'], ok: false, error: error)
end
