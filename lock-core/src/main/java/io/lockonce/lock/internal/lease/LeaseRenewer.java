package io.lockonce.lock.internal.lease;

import io.lockonce.internal.LeaseAnswer;
import io.lockonce.internal.Stages;
import io.lockonce.internal.Watchdog;
import io.lockonce.lock.internal.request.ResolvedRequest;
import io.lockonce.lock.internal.store.Grant;
import io.lockonce.lock.internal.store.StoreClient;
import io.lockonce.lock.spi.Renewal;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

/** Renews the leases of one backend in batches. The {@link Watchdog} decides when each is due. */
public final class LeaseRenewer {

    private final StoreClient store;
    private final Watchdog<StoreLease> watchdog;
    private final ObjIntConsumer<CompletionStage<List<Renewal>>> onRenewal;

    /** {@code onRenewal} gets the answers to each batch, and its size. */
    public LeaseRenewer(StoreClient store, ObjIntConsumer<CompletionStage<List<Renewal>>> onRenewal) {
        this.store = store;
        this.onRenewal = onRenewal;
        watchdog = new Watchdog<>(store.scheduler(), store.backend().renewalsPerLease(), this::renew);
    }

    /** Keeps the grant's lease alive until it is released or lost. The holder is not called before this returns. */
    public StoreLease keep(Grant grant, ResolvedRequest resolved, StoreLease.Holder holder) {
        StoreLease lease = new StoreLease(store, grant, resolved, holder);
        lease.start(watchdog);
        return lease;
    }

    private CompletionStage<List<LeaseAnswer>> renew(List<StoreLease> due) {
        due.forEach(lease -> lease.holder().beforeRenewal());
        CompletionStage<List<Renewal>> answers = Stages.call(() ->
                store.backend().renew(due.stream().map(StoreLease::beginRenewal).toList()));
        onRenewal.accept(answers, due.size());
        return answers.thenApply(each -> IntStream.range(0, due.size())
                .mapToObj(i -> due.get(i).endRenewal(each.get(i)))
                .toList());
    }
}
