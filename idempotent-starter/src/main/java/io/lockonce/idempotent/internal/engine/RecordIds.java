package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.IdempotencyRequest.Settings;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.internal.caller.Identity;
import io.lockonce.idempotent.internal.payload.Fingerprint;
import io.lockonce.idempotent.internal.payload.Sha256;
import io.lockonce.idempotent.internal.store.RecordStore;

/** Works out where a request's record is. Records that are already stored are found only while this stays the same. */
record RecordIds(String application, ResultCodec json) {

    String of(Settings asked, Caller scope) {
        return Sha256.of(
                application,
                scope.tenant(),
                asked.consumerGroup(),
                asked.name(),
                asked.strategy().name(),
                asked.strategy() == Strategy.KEY ? null : scope.user(),
                asked.strategy() == Strategy.SUBMIT ? payloadPart(asked) : asked.key());
    }

    /**
     * Returns the id of a submit's record. Users who are known only by their credentials share one id for a payload, so
     * whoever finds another's record there takes an id of their own.
     */
    String ofSubmit(Settings asked, Identity user, RecordStore store) {
        String shared = of(asked, user.scope());
        if (user.scope().user() != null) {
            return shared;
        }
        String own = Sha256.of(shared, user.digest());
        return store.find(own).isPresent()
                        || store.find(shared).filter(user.mayRead().negate()).isPresent()
                ? own
                : shared;
    }

    /** Returns the id of the note on the user's last submit. */
    String ofLastSubmit(Settings asked, Identity user) {
        return Sha256.of(
                application, user.scope().tenant(), asked.consumerGroup(), asked.name(), "LAST", user.digest());
    }

    private String payloadPart(Settings asked) {
        try {
            return Fingerprint.ofFormatOne(asked.payload(), json);
        } catch (IllegalArgumentException hadNoRecordInFormatOne) {
            return Fingerprint.of(asked.payload(), json);
        }
    }
}
