package io.lockonce.idempotent.internal.transaction;

/**
 * What an {@link ImpliedTransaction} says when its work fails it. The cures for a call do not work in a local step.
 *
 * @param rolledBack takes the cause
 * @param tooWeak takes who has asked, and the transaction's isolation level
 */
record TransactionRefusals(String rolledBack, String tooWeak, String wrongDatabase) {

    static final TransactionRefusals OF_A_CALL = new TransactionRefusals(
            "The idempotent call returned a success, but nothing was committed: %s. Make the inner method"
                    + " REQUIRES_NEW, name the exception in its noRollbackFor, or set transactional = false. If the"
                    + " result is a failure, say so with failureWhen.",
            "%s asks for stricter isolation than %s, at which its idempotent caller runs. Put @Transactional with that"
                    + " isolation on the idempotent method.",
            "An idempotent method has switched its routing DataSource, but the transaction that holds its record stays"
                    + " on the first database. Set transactional = false on the annotation.");

    static final TransactionRefusals OF_A_STEP = new TransactionRefusals(
            "A local step has returned, but nothing was committed: %s. Catch the exception outside the step, or name"
                    + " it in the inner method's noRollbackFor.",
            "%s asks for stricter isolation than %s, at which a local step runs. Remove the isolation, and lock the"
                    + " rows that it reads with SELECT ... FOR UPDATE.",
            "A local step has switched its routing DataSource, but its transaction stays on the first database. Give"
                    + " each database a step of its own, and switch before the step begins.");
}
