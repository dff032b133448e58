package io.lockonce.redis;

import io.lockonce.internal.Stages;
import java.util.regex.Pattern;
import org.springframework.core.NestedExceptionUtils;

/** Reads error replies, which the drivers pass on as the message of their innermost exception. */
public final class RedisErrors {

    private static final String TRANSIENT_CODES = "READONLY|LOADING|BUSY|TRYAGAIN|CLUSTERDOWN|MASTERDOWN|NOREPLICAS";

    /**
     * Errors that pass by themselves. Proxies put {@code ERR} before Redis's codes, as Redis 6 does for an error in a
     * script, or use words of their own. The error for an unknown command is left out, since it repeats the arguments.
     */
    private static final Pattern TRANSIENT =
            Pattern.compile("(?:" + TRANSIENT_CODES + ")\\s|ERR(?! unknown).*?(?:[ -](?:"
                    + TRANSIENT_CODES + ")\\s|(?i:temporar|try again|unavailable|timed out|time-?out(?! is)|max number"
                    + "|conn(?:ection)? (?:refused|reset|closed|lost)|broken pipe|WAIT cannot be used|read only replica"
                    + "|cluster is down|non local key))");

    private static final Pattern REFUSAL =
            Pattern.compile("(?:NOPERM|NOAUTH|WRONGPASS|OOM|WRONGTYPE|CROSSSLOT|MISCONF|ERR)\\s");
    private static final Pattern NOT_READY =
            Pattern.compile("(?:NOSCRIPT|LOADING|BUSY|MOVED|ASK|TRYAGAIN|CLUSTERDOWN)\\s");
    private static final Pattern DENIAL = Pattern.compile("(?:NOPERM|ERR)\\s");
    private static final Pattern ANY_CODE = Pattern.compile("[A-Z]{3,}\\s");

    private RedisErrors() {}

    /** Tells whether Redis answered with an error that asking again soon would not change. */
    public static boolean isRefusal(Throwable failure) {
        return Stages.unwrap(failure) instanceof UnfitServerException
                || (begins(failure, REFUSAL) && !isTransient(failure));
    }

    /** Tells whether Redis or its proxy is there but cannot serve just now, as in a switchover. */
    public static boolean isTransient(Throwable failure) {
        return Stages.unwrap(failure) instanceof TransientFailure || begins(failure, TRANSIENT);
    }

    /** Tells whether an ACL forbids the command, or the server or its proxy does not have it. */
    static boolean isDenial(Throwable failure) {
        return begins(failure, DENIAL) && !isTransient(failure);
    }

    /** Tells whether the failure is the server's answer, and not a lack of one. */
    static boolean isReply(Throwable failure) {
        return begins(failure, ANY_CODE);
    }

    static boolean isMissingScript(Throwable failure) {
        return reply(failure).startsWith("NOSCRIPT");
    }

    /** False if a new connection may help: after a timeout, a broken socket, or a primary that was demoted. */
    static boolean leavesConnectionUsable(Throwable failure) {
        return isRefusal(failure) || begins(failure, NOT_READY);
    }

    /** Returns what Redis or the driver said. */
    public static String reply(Throwable failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        return cause.getMessage() == null ? cause.toString() : cause.getMessage();
    }

    private static boolean begins(Throwable failure, Pattern start) {
        return start.matcher(reply(failure)).lookingAt();
    }
}
