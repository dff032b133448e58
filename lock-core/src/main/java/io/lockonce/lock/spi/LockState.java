package io.lockonce.lock.spi;

import java.util.List;

/**
 * What a store knows of one key.
 *
 * @param holders the owners that hold the lock
 * @param waiters the owners that wait for it, next in line first; each JVM has one there at most, or a run of readers
 */
public record LockState(List<String> holders, List<String> waiters) {}
