package io.lockonce.lock.etcd;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.CompactionRequest;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.RangeRequest;
import io.etcd.jetcd.api.RangeResponse;
import io.grpc.ManagedChannel;
import io.lockonce.test.server.EtcdCluster;
import java.util.List;

/** Looks into a cluster and changes it, past the backend. */
final class Operator implements AutoCloseable {

    final ManagedChannel channel;
    final KVGrpc.KVBlockingStub keys;

    Operator(EtcdServers servers) {
        channel = servers.channelTo(servers.endpoints.get(0));
        keys = KVGrpc.newBlockingStub(channel).withWaitForReady();
    }

    static EtcdServers serversOf(EtcdCluster cluster) {
        return EtcdServers.of(cluster.endpoints(port -> port));
    }

    RangeResponse read(String start) {
        ByteString from = ByteString.copyFromUtf8(start);
        return keys.range(RangeRequest.newBuilder()
                .setKey(from)
                .setRangeEnd(KeyLayout.endOf(from))
                .build());
    }

    List<String> entries() {
        return read("lockonce/locks/").getKvsList().stream()
                .map(entry -> entry.getKey().toStringUtf8())
                .toList();
    }

    void compact() {
        keys.compact(CompactionRequest.newBuilder()
                .setRevision(read("lockonce/").getHeader().getRevision())
                .setPhysical(true)
                .build());
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
