package io.lockonce.lock.etcd;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.KeyValue;
import io.etcd.jetcd.api.RangeRequest;
import io.etcd.jetcd.api.TxnResponse;
import io.lockonce.internal.Keys;
import io.lockonce.lock.spi.KeyPage;
import io.lockonce.lock.spi.LockState;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** What an operator can see and do. */
record Administration(Connection connection, Requests requests) {

    /** etcd has no clock, so it cannot tell since when. */
    CompletableFuture<LockState> inspect(String key) {
        return queue(key).thenApply(queue -> {
            List<String> owners = queue.stream().map(QueueEntry::owner).toList();
            int holders = QueueEntry.holders(queue);
            return new LockState(
                    owners.subList(0, holders),
                    owners.subList(holders, owners.size()),
                    Map.of(),
                    queue.stream()
                            .filter(QueueEntry::revoked)
                            .map(QueueEntry::owner)
                            .collect(Collectors.toSet()));
        });
    }

    /** The cursor is the last name of the page before, after the part that all names share. */
    CompletableFuture<KeyPage> list(String cursor, int size) {
        KeyLayout layout = requests.layout();
        ByteString root = layout.root();
        if (!cursor.matches("([0-9a-f]{2})*")) {
            throw new IllegalArgumentException("No page of this backend gave the cursor " + Keys.quote(cursor) + ".");
        }
        RangeRequest request = RangeRequest.newBuilder()
                .setKey(root.concat(ByteString.copyFrom(HexFormat.of().parseHex(cursor + "00"))))
                .setRangeEnd(KeyLayout.endOf(root))
                .setKeysOnly(true)
                .setLimit(size)
                .build();
        return connection.read(request).thenApply(page -> {
            List<ByteString> names =
                    page.getKvsList().stream().map(KeyValue::getKey).toList();
            String next = page.getMore()
                    ? HexFormat.of()
                            .formatHex(names.get(names.size() - 1)
                                    .substring(root.size())
                                    .toByteArray())
                    : null;
            return new KeyPage(
                    names.stream()
                            .flatMap(name -> layout.keyOf(name).stream())
                            .distinct()
                            .toList(),
                    next);
        });
    }

    CompletableFuture<Boolean> revoke(String key, String owner) {
        return queue(key)
                .thenCompose(queue -> queue.subList(0, QueueEntry.holders(queue)).stream()
                        .filter(holder -> holder.owner().equals(owner))
                        .findFirst()
                        .map(holder -> connection.write(Requests.revoke(holder)).thenApply(TxnResponse::getSucceeded))
                        .orElseGet(() -> CompletableFuture.completedFuture(false)));
    }

    private CompletableFuture<List<QueueEntry>> queue(String key) {
        return connection.read(requests.queue(key)).thenApply(QueueEntry::inOrder);
    }
}
