package io.lockonce.lock.etcd;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.Compare;
import io.etcd.jetcd.api.DeleteRangeRequest;
import io.etcd.jetcd.api.PutRequest;
import io.etcd.jetcd.api.RangeRequest;
import io.etcd.jetcd.api.RangeResponse;
import io.etcd.jetcd.api.RequestOp;
import io.etcd.jetcd.api.ResponseOp;
import io.etcd.jetcd.api.TxnRequest;
import io.etcd.jetcd.api.TxnResponse;
import io.lockonce.lock.spi.Claim;

/**
 * The transactions on a claim's entry. Each is safe to repeat, and to arrive late: none moves an entry to a lease that
 * ends sooner, and none brings back an entry that was cancelled.
 */
record Requests(KeyLayout layout) {

    RangeRequest queue(String key) {
        ByteString start = layout.queue(key);
        return RangeRequest.newBuilder()
                .setKey(start)
                .setRangeEnd(KeyLayout.endOf(start))
                .build();
    }

    /** It needs the leader, so a member whose disk has stalled does not answer it. */
    RangeRequest probe() {
        return RangeRequest.newBuilder().setKey(layout.root()).build();
    }

    /**
     * Creates or renews the entry, and then reads the queue. It does neither if the claim has been cancelled.
     *
     * @param onlyIfFree whether it writes only if the queue is empty
     */
    TxnRequest join(Claim claim, Leases.Lease lease, boolean onlyIfFree) {
        ByteString entry = layout.entry(claim);
        ByteString value = QueueEntry.value(claim, lease);
        RequestOp put = put(entry, value, lease);
        RangeRequest queue = queue(claim.key());
        // A comparison with the value of a missing key is false.
        TxnRequest.Builder write = onlyIfFree
                ? TxnRequest.newBuilder()
                        .addCompare(createdAt(queue.getKey(), 0).toBuilder().setRangeEnd(queue.getRangeEnd()))
                        .addSuccess(put)
                : TxnRequest.newBuilder().addCompare(valueIsAbove(entry, value)).addFailure(put);
        return TxnRequest.newBuilder()
                .addCompare(createdAt(layout.cancelMark(claim), 0))
                .addSuccess(RequestOp.newBuilder().setRequestTxn(write))
                .addSuccess(RequestOp.newBuilder().setRequestRange(queue))
                .build();
    }

    /** Reads the reply to a join that was only for a free key. */
    static boolean wasFree(TxnResponse reply) {
        return reply.getResponses(0).getResponseTxn().getSucceeded();
    }

    static RangeResponse queueAfterJoin(TxnResponse reply) {
        return reply.getResponses(1).getResponseRange();
    }

    /** Moves the entry that was granted with this token to the lease, and then reads it. */
    RequestOp renew(Claim claim, long token, Leases.Lease lease) {
        ByteString entry = layout.entry(claim);
        ByteString value = QueueEntry.value(claim, lease);
        TxnRequest.Builder move = TxnRequest.newBuilder()
                .addCompare(valueIsAbove(entry, value))
                .addSuccess(RequestOp.newBuilder()
                        .setRequestRange(RangeRequest.newBuilder().setKey(entry)))
                .addFailure(put(entry, value, lease));
        return RequestOp.newBuilder()
                .setRequestTxn(TxnRequest.newBuilder()
                        .addCompare(createdAt(entry, token))
                        .addSuccess(RequestOp.newBuilder().setRequestTxn(move)))
                .build();
    }

    /** Tells whether the entry is now on that lease or on a later one, and has not been revoked. */
    static boolean isRenewed(ResponseOp reply) {
        if (!reply.getResponseTxn().getSucceeded()) {
            return false;
        }
        TxnResponse move = reply.getResponseTxn().getResponses(0).getResponseTxn();
        return !move.getSucceeded()
                || !QueueEntry.of(move.getResponses(0).getResponseRange().getKvs(0))
                        .revoked();
    }

    DeleteRangeRequest release(Claim claim) {
        return DeleteRangeRequest.newBuilder().setKey(layout.entry(claim)).build();
    }

    /** The mark lasts as long as the lease of any earlier request, and without its lease such a request fails. */
    TxnRequest cancel(Claim claim, Leases.Lease lease) {
        return TxnRequest.newBuilder()
                .addSuccess(RequestOp.newBuilder().setRequestDeleteRange(release(claim)))
                .addSuccess(put(layout.cancelMark(claim), ByteString.EMPTY, lease))
                .build();
    }

    static TxnRequest revoke(QueueEntry holder) {
        PutRequest.Builder mark = PutRequest.newBuilder()
                .setKey(holder.name())
                .setValue(holder.revokedValue())
                .setIgnoreLease(true);
        return TxnRequest.newBuilder()
                .addCompare(createdAt(holder.name(), holder.token()))
                .addSuccess(RequestOp.newBuilder().setRequestPut(mark))
                .build();
    }

    private static RequestOp put(ByteString name, ByteString value, Leases.Lease lease) {
        return RequestOp.newBuilder()
                .setRequestPut(
                        PutRequest.newBuilder().setKey(name).setValue(value).setLease(lease.id()))
                .build();
    }

    /** A missing key counts as created at revision 0. */
    private static Compare createdAt(ByteString name, long revision) {
        return Compare.newBuilder()
                .setKey(name)
                .setTarget(Compare.CompareTarget.CREATE)
                .setResult(Compare.CompareResult.EQUAL)
                .setCreateRevision(revision)
                .build();
    }

    private static Compare valueIsAbove(ByteString name, ByteString value) {
        return Compare.newBuilder()
                .setKey(name)
                .setTarget(Compare.CompareTarget.VALUE)
                .setResult(Compare.CompareResult.GREATER)
                .setValue(value)
                .build();
    }
}
