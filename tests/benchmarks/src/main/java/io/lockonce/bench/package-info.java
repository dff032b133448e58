/** Measures Lockonce beside its peers. {@link io.lockonce.bench.Bench} runs it all. */
@NullMarked
package io.lockonce.bench;

import org.jspecify.annotations.NullMarked;
