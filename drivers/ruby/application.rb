# frozen_string_literal: true

require_relative 'pool'
require_relative 'worker'

# Hands requests to workers, and shuts down as an application does. Only the thread that reads requests calls it.
class Application
  def initialize(channel, connector)
    @channel = channel
    @connector = connector
    @workers = {}
    @in_flight = {}
    @drained = Queue.new
  end

  def dispatch(request)
    perform(request)
  rescue Refusal => e
    @channel.refuse(request, e.describe)
  ensure
    @drained.close if @shutting_down && @in_flight.empty?
  end

  private

  def perform(request)
    case (operation = request['op'])
    when 'open'
      @pool = Pool.new(@connector, request['database'], request['pool'])
      @race = request['pool']['shutdown'] == 'race'
      @channel.succeed(request, effective: @pool.effective)
    when 'close', 'shutdown'
      @shutting_down = true
      Thread.new { close_and_exit(request) }
    when 'end_call'
      @in_flight.delete(request['worker'])
      @channel.succeed(request)
    when *Worker::OPERATIONS
      @in_flight[request['worker']] = true
      (@workers[request['worker']] ||= Worker.new(@pool, @channel)).submit(request)
    else
      raise Refusal, "unknown operation \"#{operation}\""
    end
  end

  def close_and_exit(request)
    waits = request['op'] == 'shutdown'
    @drained.pop if waits && !@race
    @pool&.close
    @drained.pop if waits
    @channel.succeed(request)
    exit!(0)
  end
end
