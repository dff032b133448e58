package io.lockonce.idempotent.internal.advice;

/**
 * What decides whether an HTTP request is guarded.
 *
 * @param pattern the mapping that Spring has matched
 * @param path the path that it has matched, still encoded
 * @param hasKey whether the key's header is present, whatever its value
 */
public record Arrival(String method, String pattern, String path, boolean hasKey) {}
