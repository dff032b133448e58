package io.lockonce.samples.flashsale.queued;

/** An order as Redis has accepted it. */
record Order(long id, long saleId, String buyer) {

    enum Status {
        UNPAID,
        PAID,
        CANCELLED
    }
}
