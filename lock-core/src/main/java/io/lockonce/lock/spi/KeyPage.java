package io.lockonce.lock.spi;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some of the keys that are in use. A key that stays in use throughout is on at least one page.
 *
 * @param keys possibly none, even if more follow
 * @param next the cursor for the next page, or null after the last
 */
public record KeyPage(List<String> keys, @Nullable String next) {}
