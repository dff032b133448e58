package io.lockonce.lock.spi;

import io.lockonce.internal.Stages;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A store's answer for one lease that it was asked to extend. */
public sealed interface Renewal {

    /** Collects the answers to separate questions. One that failed is {@link Unknown}, unless they all did. */
    static CompletableFuture<List<Renewal>> all(List<CompletableFuture<Renewal>> answers) {
        return Stages.eachOr(answers, new Unknown());
    }

    /**
     * The lease is extended.
     *
     * @param validity how long it now lasts, counted from when the renewal was asked for
     */
    record Extended(Duration validity) implements Renewal {}

    /** The store no longer has this owner's lease. */
    record Gone() implements Renewal {}

    /** The store gave no answer for this lease, which should be tried again. */
    record Unknown() implements Renewal {}
}
