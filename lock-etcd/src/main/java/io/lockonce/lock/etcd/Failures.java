package io.lockonce.lock.etcd;

import io.grpc.Status;
import io.lockonce.internal.Stages;
import io.lockonce.lock.LockBackendException;
import java.security.cert.CertificateException;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells etcd's failures apart. Some have a general code, so only their text shows what they are. */
final class Failures {

    private static final Pattern STALE_TOKEN =
            Pattern.compile("invalid auth token|revision of auth store is old|user name is empty");
    private static final Pattern WRONG_TLS = Pattern.compile(
            "not an SSL/TLS record|bad_certificate|certificate_required|unknown_ca", Pattern.CASE_INSENSITIVE);

    private Failures() {}

    static boolean is(Status.Code code, Throwable failure) {
        return Status.fromThrowable(failure).getCode() == code;
    }

    static boolean says(String text, Throwable failure) {
        return String.valueOf(Status.fromThrowable(failure).getDescription()).contains(text);
    }

    static boolean needsLogin(Throwable failure) {
        return STALE_TOKEN
                .matcher(String.valueOf(Status.fromThrowable(failure).getDescription()))
                .find();
    }

    /** Returns a {@link LockBackendException} if asking again would change nothing, and otherwise the failure. */
    static Throwable forEngine(Throwable failure) {
        Throwable cause = Stages.unwrap(failure);
        String cure = cause instanceof LockBackendException ? null : cureFor(cause);
        return cure == null ? cause : new LockBackendException(cure, cause);
    }

    private static @Nullable String cureFor(Throwable failure) {
        if (is(Status.Code.PERMISSION_DENIED, failure)) {
            return "etcd denies permission. Give the user's role readwrite on the keys that start with the lock prefix"
                    + " and a slash.";
        } else if (says("authentication failed", failure)) {
            return "etcd refuses the user name or the password.";
        } else if (says("user name is empty", failure)) {
            return "etcd needs a user. Set lockonce.lock.etcd.username and password.";
        }
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .filter(cause -> cause instanceof CertificateException
                        || WRONG_TLS.matcher(String.valueOf(cause.getMessage())).find())
                .findFirst()
                .map(cause -> "TLS with etcd has failed: " + cause.getMessage()
                        + ". Check the endpoints' scheme and host, and lockonce.lock.etcd.ssl-bundle.")
                .orElse(null);
    }
}
