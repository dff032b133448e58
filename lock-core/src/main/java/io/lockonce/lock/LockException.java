package io.lockonce.lock;

import io.lockonce.internal.UserText;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** A lock could not be taken or kept. */
public class LockException extends RuntimeException {

    private static final long serialVersionUID = 1;

    private final Reason reason;
    private final @Nullable String key;
    private transient volatile @Nullable UserText userText;

    /** Creates the exception with no key and the reason {@link Reason#OTHER}; the cause may be null. */
    public LockException(String message, @Nullable Throwable cause) {
        this(Reason.OTHER, null, message, cause);
    }

    /** Creates the exception; the key and the cause may be null. */
    public LockException(Reason reason, @Nullable String key, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
        this.key = key;
    }

    /** Returns why the lock could not be taken or kept. */
    public Reason reason() {
        return reason;
    }

    /** Returns the lock's whole key. It is empty if the failure concerns no single lock. */
    public Optional<String> key() {
        return Optional.ofNullable(key);
    }

    /** Returns the code of the text for end users, which names the cause: {@code lockonce.lock.busy}. */
    public String messageCode() {
        return "lockonce.lock."
                + switch (reason) {
                    case TIMED_OUT, TOO_MANY_WAITERS, HELD_BY_CALLER -> "busy";
                    case STORE_FAILED -> "store-unavailable";
                    case LOST -> "lost";
                    default -> "failed";
                };
    }

    /**
     * Returns the detail for developers, which can name keys and hosts. In an exception handler that does not name this
     * exception, such as one for {@code Exception}, it returns {@link #getLocalizedMessage()} instead, since such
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
        return UserText.orBuiltIn(userText).resolve("io.lockonce.lock.messages", messageCode(), locale);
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
        /** The lock stayed taken for the whole wait. */
        TIMED_OUT,
        /** This JVM has as many waiters for the key as {@code lockonce.lock.max-waiters} allows. */
        TOO_MANY_WAITERS,
        /** The caller holds the lock in a way that this call cannot re-enter, so waiting would not end. */
        HELD_BY_CALLER,
        /** The store refused, or did not answer within the wait. */
        STORE_FAILED,
        /** The thread was interrupted while it waited. */
        INTERRUPTED,
        /** The lock was lost while the work ran. */
        LOST,
        /** The application is shutting down, or the engine has been stopped. */
        SHUTTING_DOWN,
        /** The caller shares the lock, and has asked for a stronger one. */
        UPGRADE,
        /** The caller holds the key under another name in the store. */
        OTHER_ALIAS,
        /** The backend lacks read locks, permits or a minimum hold. */
        UNSUPPORTED,
        /** The transaction may have a snapshot from before the last holder's commit. */
        STALE_SNAPSHOT,
        /** An entity with unsaved changes is older than its row. */
        STALE_ENTITY,
        /** Two calls in one reactive transaction have asked for the key at once. */
        CONCURRENT_IN_TRANSACTION,
        /** None of the above. */
        OTHER
    }
}
