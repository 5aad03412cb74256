# frozen_string_literal: true

require 'active_record/base'
require_relative 'connectors'

# Turns a pool file into an entry of database.yml, and reads back what is in force.
class Pool
  # The later ones came with Rails 8.1, and count where the installed release reads them.
  REPORTED = %w[idle_timeout reaping_frequency max_connections min_connections keepalive max_age].select do |name|
    ActiveRecord::DatabaseConfigurations::HashConfig.method_defined?(name)
  end.freeze
  # Likewise, those that each connection reads, from 7.1 on.
  PER_CONNECTION = %w[connection_retries retry_deadline verify_timeout pool_jitter].select do |name|
    ActiveRecord::ConnectionAdapters::AbstractAdapter.method_defined?(name)
  end.freeze
  NUMBERS = ['pool', 'checkout_timeout', *REPORTED, *PER_CONNECTION].freeze
  MISSING_LAYERS = {
    'validation' => 'the check at checkout has no timeout of its own',
    'statement' => "Active Record has none; set the server's own under connection.variables",
    'transaction' => 'Active Record has no transaction timeout'
  }.freeze

  attr_reader :effective

  def initialize(connector, database, file)
    @connector = connector
    timeouts = file.fetch('timeouts', {})
    raise Refusal, 'the activerecord driver has no defects' if file['defects']&.any?
    raise Unsupported.new('min_idle', 'Active Record opens connections only on demand') if file['min_idle']&.positive?

    MISSING_LAYERS.each { |layer, reason| raise Unsupported.new("timeouts.#{layer}", reason) if timeouts[layer] }
    entry = checked(file, 'settings', NUMBERS).merge(checked(file, 'connection', [*connector.options, 'variables']))
    translate(entry, 'max_size', 'pool' => file['max_size']) if file['max_size']
    timeouts.each { |layer, milliseconds| translate(entry, "timeouts.#{layer}", native(layer, milliseconds)) }
    account = { 'port' => database['port'], 'database' => database['name'], 'username' => database['user'],
                'password' => database['password'] }
    @pool = ActiveRecord::Base.establish_connection(entry.merge(account, connector.place(database)))
    read_back(entry)
  end

  def acquire
    connection = @pool.checkout
    # From 7.1 on, that would wait for the first statement.
    connection.verify! unless raw(connection)
    connection
  rescue StandardError
    release(connection) if connection
    raise
  end

  def link_of(connection)
    socket = BasicSocket.for_fd(@connector.descriptor(raw(connection)))
    socket.autoclose = false
    { port: socket.local_address.ip_port, peer: socket.remote_address.ip_address }
  rescue StandardError
    {} # It is broken already, and the library should be the one to find that out.
  end

  # One that was thrown away is no longer the pool's.
  def release(connection)
    @pool.checkin(connection) if @pool.connections.include?(connection)
  end

  def describe(error, elapsed)
    found = { message: "#{error.class}: #{error.message}".scrub.strip }
    return found.merge(layer: 'acquire') if error.is_a?(ActiveRecord::ConnectionTimeoutError)

    causes = Enumerator.produce(error, &:cause).take_while(&:itself)
    found.merge(@connector.evidence(causes) { |layer| @limits[layer] && elapsed + 0.02 >= @limits[layer] })
  end

  def close = @pool.disconnect(false)

  private

  def raw(connection)
    connection.instance_variable_get(:@raw_connection) || connection.instance_variable_get(:@connection)
  end

  # Active Record ignores a name that it does not know, and reads any text as the number 0.
  def checked(file, group, known)
    file.fetch(group, {}).each do |name, value|
      raise Refusal.unknown("Active Record, under #{group},", name, known) unless known.include?(name)

      is_number = NUMBERS.include?(name) || name.match?(/timeout|keepalives/)
      raise Refusal, "#{group}.#{name} must be a number" if is_number && !value.is_a?(Numeric)
    end
  end

  def native(layer, milliseconds)
    layer == 'acquire' ? { 'checkout_timeout' => milliseconds / 1000.0 } : @connector.native(layer, milliseconds)
  end

  def translate(entry, key, native)
    entry.merge!(native) { |name| raise Refusal, "#{key} and #{name} set the same thing; give only one" }
  end

  def read_back(entry)
    @limits = @connector.limits(entry).merge('acquire' => @pool.checkout_timeout).select { |_, limit| limit&.positive? }
    used = REPORTED.to_h { |name| [name, @pool.db_config.public_send(name)] }.reject { |_, value| value&.infinite? }
    @effective = { max_size: @pool.size, min_idle: used.fetch('min_connections', 0), settings: entry.merge(used),
                   timeouts: @limits.transform_values { |seconds| (seconds * 1000).ceil } }
  end
end
