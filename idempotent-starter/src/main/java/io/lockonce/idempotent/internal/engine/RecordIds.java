package io.lockonce.idempotent.internal.engine;

import io.lockonce.idempotent.Caller;
import io.lockonce.idempotent.IdempotencyRequest.Settings;
import io.lockonce.idempotent.IdempotencyRequest.Strategy;
import io.lockonce.idempotent.ResultCodec;
import io.lockonce.idempotent.internal.caller.Identity;
import io.lockonce.idempotent.internal.payload.Fingerprint;
import io.lockonce.idempotent.internal.payload.Sha256;
import io.lockonce.idempotent.internal.store.RecordStore;

/** Computes the ids of records. Never change how: records that are already stored would not be found. */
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
     * Returns the id of a submit's record. Unknown users share one id for a payload. If another user's record is there
     * already, the id also includes this user's credentials.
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
