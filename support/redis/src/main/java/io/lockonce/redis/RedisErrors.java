package io.lockonce.redis;

import io.lockonce.internal.Stages;
import java.util.regex.Pattern;
import org.springframework.core.NestedExceptionUtils;

/** Reads error replies, which both drivers pass on as the message of their innermost exception. */
public final class RedisErrors {

    private static final Pattern REFUSAL = Pattern.compile(
            "(?:NOPERM|NOAUTH|WRONGPASS|OOM|WRONGTYPE|CROSSSLOT|MISCONF|ERR(?! max number| WAIT cannot be used))\\s");
    private static final Pattern NOT_READY =
            Pattern.compile("(?:NOSCRIPT|LOADING|BUSY|MOVED|ASK|TRYAGAIN|CLUSTERDOWN)\\s");
    private static final Pattern DENIAL = Pattern.compile("(?:NOPERM|ERR(?! max number| WAIT cannot be used))\\s");

    private RedisErrors() {}

    /** Tells whether Redis answered with an error that asking again soon would not change. */
    public static boolean isRefusal(Throwable failure) {
        return Stages.unwrap(failure) instanceof UnfitServerException
                || REFUSAL.matcher(reply(failure)).lookingAt();
    }

    /** Tells whether an ACL forbids the command, or the server or its proxy does not have it. */
    static boolean isDenial(Throwable failure) {
        return DENIAL.matcher(reply(failure)).lookingAt();
    }

    static boolean isMissingScript(Throwable failure) {
        return reply(failure).startsWith("NOSCRIPT");
    }

    /** False if a new connection may help: after a timeout, a broken socket, or a primary that was demoted. */
    static boolean leavesConnectionUsable(Throwable failure) {
        return isRefusal(failure) || NOT_READY.matcher(reply(failure)).lookingAt();
    }

    /** Returns what Redis or the driver said. */
    public static String reply(Throwable failure) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
        return cause.getMessage() == null ? cause.toString() : cause.getMessage();
    }
}
