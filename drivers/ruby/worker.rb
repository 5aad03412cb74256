# frozen_string_literal: true

require_relative 'protocol'

# One application thread, with the connections that it holds.
class Worker
  OPERATIONS = %w[acquire query begin commit rollback release abandon].freeze
  LONGEST_VALUE = 256

  def initialize(pool, channel)
    @pool = pool
    @channel = channel
    @slots = {}
    @transactions = {}
    @requests = Queue.new
    Thread.new { loop { serve(@requests.pop) } }
  end

  def submit(request) = @requests << request

  private

  def serve(request)
    began = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    @channel.succeed(request, perform(request['op'], request['slot'], request['sql']))
  rescue StandardError => e
    @channel.refuse(request, @pool.describe(e, Process.clock_gettime(Process::CLOCK_MONOTONIC) - began))
  end

  def perform(operation, slot, sql)
    connection = @slots[slot]
    case operation
    when 'acquire' then return @pool.link_of(@slots[slot] = @pool.acquire)
    when 'query' then return first_value(connection.select_rows(sql))
    when 'begin' then begin_transaction(slot)
    when 'commit' then @transactions.delete(slot).call(true)
    when 'rollback' then @transactions.delete(slot)&.call(false)
    when 'release' then @pool.release(@slots.delete(slot))
    else @slots.delete(slot)
    end
    {}
  end

  # The steps of the library's own `transaction` block, which a worker cannot stay inside.
  def begin_transaction(slot)
    connection = @slots[slot]
    transaction = connection.begin_transaction
    @transactions[slot] = lambda do |commits|
      commits ? connection.commit_transaction : connection.rollback_transaction
    rescue StandardError
      commits ? connection.rollback_transaction(transaction) : connection.throw_away!
      raise
    end
  end

  def first_value(rows)
    value = rows.dig(0, 0)
    value.nil? ? {} : { value: value.to_s.b[0, LONGEST_VALUE].force_encoding('UTF-8').scrub('') }
  end
end
