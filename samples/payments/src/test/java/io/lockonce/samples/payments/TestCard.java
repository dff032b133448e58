package io.lockonce.samples.payments;

/** A card's name tells the provider how to behave. A fault hits only an order's first request. */
enum TestCard {
    GOOD,
    DECLINED,
    /** The provider charges, and then drops the connection. */
    REPLY_LOST,
    DECLINED_AND_REPLY_LOST,
    /** The provider drops the connection, and never charges. */
    REQUEST_LOST,
    /** The provider drops the connection, and charges a second later. */
    STILL_ON_ITS_WAY,
    /** The provider drops the connection, and charges only after it has answered its first look-up. */
    OVERTAKEN_BY_LOOK_UP,
    /** The provider takes two seconds, and answers none until {@link Provider#CROWD} are inside it. */
    SLOW;

    boolean isDeclined() {
        return this == DECLINED || this == DECLINED_AND_REPLY_LOST;
    }
}
