package io.lockonce.lock.jdbc;

/**
 * A row of the lock table.
 *
 * @param waits whether it is a place in the queue; any other row, of whatever kind, keeps others out
 * @param token 0 for a waiter, and for a holder's row that is only reserved so far
 */
record Seat(String owner, boolean waits, long token, long arrivedAt, long expiresAt) {}
