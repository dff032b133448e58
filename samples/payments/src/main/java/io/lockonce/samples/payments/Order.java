package io.lockonce.samples.payments;

import org.springframework.util.Assert;

/** The {@code card} is the provider's token for a card, and never its number. */
record Order(String number, String product, int units, long cents, String card) {

    Order {
        Assert.noNullElements(new String[] {number, product, card}, "An order needs a number, a product and a card.");
        Assert.isTrue(units > 0 && cents > 0, "An order's units and cents must be above zero.");
    }
}
