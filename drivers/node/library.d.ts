// What the application needs of a pool library. mysql2.js and pg.js each export one Library.
import type { Database, Fields, PoolFile } from "./protocol.js";

export interface Library {
  engines: string[];
  versions: Record<string, string>;
  /** Throws a Refusal for a pool file that it cannot follow. */
  open(database: Database, file: PoolFile): Pool;
  /** The code, sqlstate and layer that one of its errors shows. */
  evidence(error: Error & Fields): Fields;
}

export interface Pool {
  effective: Fields;
  warnings: string[];
  acquire(): Promise<Connection>;
  close(): Promise<void>;
}

export interface Connection {
  /** Its port and peer. */
  link: Fields;
  /** Gives the first column of the first row. `timeout` replaces the statement timeout. */
  query(sql: string, timeout?: number): Promise<unknown>;
  release(): void;
  /** Closes it, and frees its place in the pool. */
  destroy(): void;
}
