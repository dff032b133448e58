package io.lockonce.internal;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What the {@link Watchdog} is told about one lease that it asked a store to extend. */
public sealed interface LeaseAnswer {

    /** Collects the answers to separate questions. One that failed is {@link Unknown}, unless they all did. */
    static CompletableFuture<List<LeaseAnswer>> all(List<CompletableFuture<LeaseAnswer>> answers) {
        return Stages.eachOr(answers, new Unknown());
    }

    /**
     * The lease is extended.
     *
     * @param validity how long it now lasts, counted from when the renewal was asked for
     */
    record Extended(Duration validity) implements LeaseAnswer {}

    /** The store no longer has this owner's lease. */
    record Gone() implements LeaseAnswer {}

    /** The store gave no answer for this lease, which should be tried again. */
    record Unknown() implements LeaseAnswer {}
}
