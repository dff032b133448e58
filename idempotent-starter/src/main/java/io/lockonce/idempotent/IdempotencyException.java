package io.lockonce.idempotent;

import io.lockonce.internal.UserText;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** An idempotent call could not be run or replayed. */
public class IdempotencyException extends RuntimeException {

    private static final long serialVersionUID = 1;

    private final Reason reason;
    private volatile @Nullable String operation;
    private transient volatile @Nullable UserText userText;

    /** Creates the exception with the reason {@link Reason#OTHER}; the cause may be null. */
    public IdempotencyException(String message, @Nullable Throwable cause) {
        this(Reason.OTHER, message, cause);
    }

    /** Creates the exception; the cause may be null. */
    public IdempotencyException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    /** Returns why the call could not be run or replayed. */
    public Reason reason() {
        return reason;
    }

    /**
     * Returns the name of the innermost operation that was under way: a request's name, {@code transition:<machine>} or
     * {@code version:<table>}. It is empty if none had begun, as when a request could not be built.
     */
    public Optional<String> operation() {
        return Optional.ofNullable(operation);
    }

    /** Sets the operation, unless it has one. Lockonce calls this as the exception leaves an operation. */
    public void initOperation(String name) {
        if (operation == null) {
            operation = name;
        }
    }

    /** Returns the code of the text for end users, which names the cause: {@code lockonce.idempotent.in-progress}. */
    public String messageCode() {
        return "lockonce.idempotent."
                + switch (reason) {
                    case IN_PROGRESS -> "in-progress";
                    case DUPLICATE -> "duplicate";
                    case INVALID_KEY -> "invalid-key";
                    case INVALID_TOKEN -> "invalid-token";
                    case UNKNOWN_CALLER -> "unknown-user";
                    case CONFLICT -> "key-reused";
                    case OUTCOME_UNKNOWN, LEASE_LOST -> "outcome-unknown";
                    case RESULT_UNAVAILABLE -> "result-unavailable";
                    case STORE_FAILED -> "store-unavailable";
                    case EARLY_TRANSITION -> "early-transition";
                    case CONFLICTING_TRANSITION -> "conflicting-transition";
                    case MISSING_ROW -> "missing-row";
                    case VERSION_CONFLICT -> "version-conflict";
                    case CALLED_INSIDE_ITSELF, ROLLED_BACK, UNSUPPORTED, OTHER -> "failed";
                };
    }

    /**
     * Returns the detail for developers, which can name keys and tables. In an exception handler that does not name
     * this exception, such as one for {@code Exception}, it returns {@link #getLocalizedMessage()} instead, since such
     * handlers tend to send it to the client. The detail then stays in {@link #toString} and the stack trace.
     */
    @Override
    public @Nullable String getMessage() {
        return UserText.orBuiltIn(userText).hidesDetail() ? getLocalizedMessage() : super.getMessage();
    }

    /** Returns the text for end users, in the request's language or else the JVM's. It names no key and no host. */
    @Override
    public String getLocalizedMessage() {
        return getLocalizedMessage(UserText.orBuiltIn(userText).locale());
    }

    /** Returns the text for end users in this language. */
    public String getLocalizedMessage(Locale locale) {
        return UserText.orBuiltIn(userText).resolve("io.lockonce.idempotent.messages", messageCode(), locale);
    }

    /**
     * Sets where the text for end users comes from, unless that has been set. Lockonce calls this.
     *
     * @param messages returns the application's text for a code, or null for the built-in one
     */
    public void initMessages(BiFunction<String, Locale, @Nullable String> messages, Locale locale) {
        if (userText == null) {
            userText = new UserText(messages, locale, false);
        }
    }

    /**
     * Sets the user's language. Lockonce calls this as the exception leaves a controller.
     *
     * @param hideDetail whether {@link #getMessage} returns the text for end users from now on
     */
    public void showTo(Locale locale, boolean hideDetail) {
        userText = UserText.orBuiltIn(userText).shownTo(locale, hideDetail, this);
    }

    /** Returns the class and the detail, for logs. */
    @Override
    @SuppressWarnings("OverrideThrowableToString") // The JDK's would show the text for end users.
    public String toString() {
        return getClass().getName() + ": " + super.getMessage();
    }

    /** Why it was thrown. A later release may add reasons. */
    public enum Reason {
        /** The key, id or version is missing or malformed. */
        INVALID_KEY,
        /** The token has expired, or was not issued for this operation and user. */
        INVALID_TOKEN,
        /** The operation needs a user, and none is known. */
        UNKNOWN_CALLER,
        /** The key has been used with another payload, or by another user. */
        CONFLICT,
        /** The first call is still running. */
        IN_PROGRESS,
        /** An earlier call may or may not have taken effect. */
        OUTCOME_UNKNOWN,
        /** This call lost its lease while it ran, so another may have run as well. */
        LEASE_LOST,
        /** The first call completed, but there is no result to give. */
        RESULT_UNAVAILABLE,
        /** The store failed. */
        STORE_FAILED,
        /** The call was made from inside a call with the same key. */
        CALLED_INSIDE_ITSELF,
        /** The transaction was rolled back, because an idempotent call failed in it. */
        ROLLED_BACK,
        /** The store cannot do what was asked. */
        UNSUPPORTED,
        /** Other transitions must come before this one. */
        EARLY_TRANSITION,
        /** The row can no longer reach the state. */
        CONFLICTING_TRANSITION,
        /** No row matches the id and the conditions. */
        MISSING_ROW,
        /** The row's version is not the expected one. */
        VERSION_CONFLICT,
        /** The call is a duplicate, and its operation rejects those. */
        DUPLICATE,

        /** None of the above. */
        OTHER
    }
}
