package io.lockonce.lock.etcd;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.WatchCancelRequest;
import io.etcd.jetcd.api.WatchCreateRequest;
import io.etcd.jetcd.api.WatchGrpc;
import io.etcd.jetcd.api.WatchRequest;
import io.etcd.jetcd.api.WatchResponse;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.lockonce.internal.Daemons;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Watches for deleted entries, all on one stream.
 *
 * <p>A watch starts at the present and is never resumed, so compaction cannot take its start away. One that ends, for
 * whatever reason, only shows as closed. Its waiter sees that at its next poll, and reads the queue again.
 */
final class Watches {

    /** Is called on the watches' own thread, and must not block. */
    interface Listener {

        /** The watch reports what happens after this revision. */
        void started(long revision);

        void deleted(ByteString name, long revision);
    }

    private final ThreadPoolExecutor thread = Daemons.pool("lockonce-etcd-watch", 1);

    /** Only that thread touches it, and the fields of streams and watches that are not volatile. */
    private @Nullable WatchStream stream;

    /** Watches one name, or a range if {@code end} is not empty. */
    Watch open(Connection connection, ByteString start, ByteString end, Listener listener) {
        Watch watch = new Watch(start, listener);
        WatchCreateRequest request = WatchCreateRequest.newBuilder()
                .setKey(start)
                .setRangeEnd(end)
                .addFilters(WatchCreateRequest.FilterType.NOPUT)
                .build();
        thread.execute(() -> {
            WatchStream open = stream == null || stream.ended ? new WatchStream(connection) : stream;
            stream = open;
            open.add(watch, request);
        });
        return watch;
    }

    /** Closes all watches. The next one gets a new stream, to the member that is in use by then. */
    void reset() {
        thread.execute(() -> {
            if (stream != null) {
                stream.end();
            }
        });
    }

    final class Watch {

        final ByteString start;
        private final Listener listener;
        private volatile boolean open = true;
        private @Nullable WatchStream startedOn;
        private long id;

        private Watch(ByteString start, Listener listener) {
            this.start = start;
            this.listener = listener;
        }

        boolean isOpen() {
            return open;
        }

        void close() {
            open = false;
            thread.execute(() -> {
                if (startedOn != null) {
                    startedOn.cancel(this);
                }
            });
        }
    }

    private final class WatchStream implements StreamObserver<WatchResponse> {

        /** etcd confirms new watches in the order in which they were asked for. */
        private final Deque<Watch> starting = new ArrayDeque<>();

        private final Map<Long, Watch> started = new HashMap<>();
        private final StreamObserver<WatchRequest> requests;
        private boolean ended;

        WatchStream(Connection connection) {
            requests = connection.stream(WatchGrpc.getWatchMethod(), this, thread);
        }

        void add(Watch watch, WatchCreateRequest request) {
            starting.add(watch);
            requests.onNext(WatchRequest.newBuilder().setCreateRequest(request).build());
        }

        void cancel(Watch watch) {
            if (started.remove(watch.id, watch)) {
                requests.onNext(WatchRequest.newBuilder()
                        .setCancelRequest(WatchCancelRequest.newBuilder().setWatchId(watch.id))
                        .build());
            }
        }

        @Override
        public void onNext(WatchResponse reply) {
            if (ended) {
                return;
            } else if (reply.getCreated() && reply.getCanceled()) {
                // The stream's token has expired.
                end();
            } else if (reply.getCreated()) {
                begin(starting.remove(), reply);
            } else {
                deliver(reply);
            }
        }

        private void begin(Watch watch, WatchResponse reply) {
            watch.id = reply.getWatchId();
            watch.startedOn = this;
            started.put(watch.id, watch);
            if (watch.open) {
                watch.listener.started(reply.getHeader().getRevision());
            } else {
                cancel(watch);
            }
        }

        private void deliver(WatchResponse reply) {
            Watch watch = started.get(reply.getWatchId());
            if (watch == null) {
                return;
            }
            reply.getEventsList()
                    .forEach(event -> watch.listener.deleted(
                            event.getKv().getKey(), event.getKv().getModRevision()));
            if (reply.getCanceled()) {
                // It has fallen behind a compaction.
                watch.open = false;
                cancel(watch);
            }
        }

        @Override
        public void onError(Throwable failure) {
            end();
        }

        @Override
        public void onCompleted() {
            end();
        }

        void end() {
            if (!ended) {
                ended = true;
                Stream.concat(starting.stream(), started.values().stream()).forEach(watch -> watch.open = false);
                starting.clear();
                started.clear();
                requests.onError(Status.CANCELLED.asException());
            }
        }
    }
}
