/** A shop that reserves, charges, books and publishes, each once. Start at {@code Checkout}. */
@NullMarked
package io.lockonce.samples.payments;

import org.jspecify.annotations.NullMarked;
