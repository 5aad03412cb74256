# frozen_string_literal: true

require 'socket'
require_relative 'protocol'

# What the two connectors share. Each loads its library only when it is chosen.
class Connector
  private

  def whole_seconds(layer, milliseconds, least)
    return milliseconds / 1000 if (milliseconds % 1000).zero? && milliseconds >= least * 1000

    raise Unsupported.new("this timeouts.#{layer}", "the connector takes whole seconds, and at least #{least}")
  end
end

# The mysql2 gem.
class Mysql < Connector
  USUAL_CONNECT_TIMEOUT = 120
  OPTIONS = %w[
    connect_timeout read_timeout write_timeout wait_timeout reconnect encoding strict prepared_statements
  ].freeze
  NETWORK_ERRORS = [2002, 2003, 2006, 2013, 2026].freeze

  def initialize
    super
    require 'active_record/connection_adapters/mysql2_adapter'
  end

  def version = Mysql2::VERSION
  def engines = %w[mariadb mysql]
  def options = OPTIONS
  def descriptor(client) = client.socket

  def limits(entry)
    { 'connect' => entry.fetch('connect_timeout', USUAL_CONNECT_TIMEOUT), 'socket' => entry['read_timeout'] }
  end

  def native(layer, milliseconds)
    names = layer == 'connect' ? %w[connect_timeout] : %w[read_timeout write_timeout]
    names.to_h { |name| [name, whole_seconds(layer, milliseconds, 1)] }
  end

  def place(database)
    raise Unsupported.new('hosts', 'mysql2 takes one host') if database['hosts']

    # MariaDB's client library turns TLS on for any of its options, and older gems cannot pass it a mode.
    { 'adapter' => 'mysql2', 'host' => database['host'], **(database['tls'] ? { 'sslcipher' => 'DEFAULT' } : {}) }
  end

  # The block says whether the operation lasted as long as a layer's limit.
  def evidence(causes)
    error = causes.find { |cause| cause.is_a?(Mysql2::Error) } or return {}
    found = { code: error.error_number, sqlstate: error.sql_state }.compact
    return found.merge(layer: 'socket') if error.message.start_with?('Timeout waiting for a response')

    # The C library has the same errors for its own timers and for the kernel's.
    layer = error.message.match?(/Can't connect|system error/) ? 'connect' : 'socket'
    NETWORK_ERRORS.include?(error.error_number) && yield(layer) ? found.merge(layer: layer) : found
  end
end

# The pg gem.
class Pg < Connector
  SET_BY_LAB = /^(host|port|dbname|user|pass|service|ssl|requiressl)/

  def initialize
    super
    require 'active_record/connection_adapters/postgresql_adapter'
  end

  def version = PG::VERSION
  def engines = %w[postgresql]
  def options = PG::Connection.conndefaults_hash.keys.map(&:to_s).grep_v(SET_BY_LAB) + %w[prepared_statements]
  def descriptor(connection) = connection.socket_io.fileno
  def limits(entry) = { 'connect' => entry['connect_timeout'] }

  def native(layer, milliseconds)
    return { 'connect_timeout' => whole_seconds(layer, milliseconds, 2) } if layer == 'connect'

    raise Unsupported.new('timeouts.socket', 'libpq has no read timeout; see tcp_user_timeout and keepalives')
  end

  def place(database)
    { 'adapter' => 'postgresql', 'host' => database.fetch('hosts', [database['host']]).join(','),
      'sslmode' => database['tls'] ? 'require' : 'disable' }
  end

  def evidence(causes)
    error = causes.find { |cause| cause.is_a?(PG::Error) } or return {}
    sqlstate = error.result&.error_field(PG::PG_DIAG_SQLSTATE)
    return { sqlstate: sqlstate } if sqlstate

    # The kernel's words are "Connection timed out".
    error.message.rstrip.end_with?('timeout expired') ? { layer: 'connect' } : {}
  end
end
