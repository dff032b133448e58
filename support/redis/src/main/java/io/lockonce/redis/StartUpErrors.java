package io.lockonce.redis;

import io.lockonce.internal.Stages;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Decides which of Redis's errors stop an application's start-up, and gives each its cure. An error that passes without
 * a change of settings is returned as it is.
 */
final class StartUpErrors {

    /** Out of memory, or unable to save. */
    private static final Pattern OUTAGE = Pattern.compile("\\b(?:OOM|MISCONF)\\s");

    private static final Pattern FORBIDDEN = Pattern.compile("NOPERM|ACL failure|The user executing the script");
    private static final String USE_REDIS = "Use a server with Redis 5 or later, and no proxy that restricts scripts.";

    private StartUpErrors() {}

    static Throwable ofConnection(Throwable failure) {
        if (!isLasting(failure)) {
            return failure;
        }
        String reply = RedisErrors.reply(failure);
        return new UnfitServerException("Redis refuses Lockonce's connection (" + reply + "). "
                + (FORBIDDEN.matcher(reply).find()
                        ? "Allow the Redis user that command."
                        : "Correct the servers, user, password or database in the Redis settings."));
    }

    /** {@code grant} is the ACL rule with all that the store needs. */
    static Throwable ofScript(String server, Throwable failure, String grant) {
        return isLasting(failure) ? unfit(server, RedisErrors.reply(failure), grant) : failure;
    }

    /** As {@link #ofScript}, for an error that a script has caught. */
    static RuntimeException ofStep(String server, String error, String grant) {
        RuntimeException failure = new IllegalStateException("ERR " + error);
        return isLasting(failure) ? unfit(server, error, grant) : failure;
    }

    static UnfitServerException ofCommands(String server, List<String> denied) {
        return new UnfitServerException(server + " does not let Lockonce's scripts run " + String.join(", ", denied)
                + ". Add this to the ACL rule of its user: " + grant(denied));
    }

    static UnfitServerException ofAnswer(String server, String step, Object value) {
        return new UnfitServerException(server + " does not run Lua scripts as Redis does: it answered the step \""
                + step + "\" with \"" + value + "\". " + USE_REDIS);
    }

    static String grant(List<String> commands) {
        return commands.stream()
                .map(name -> "+" + name.toLowerCase(Locale.ROOT))
                .collect(Collectors.joining(" "));
    }

    private static boolean isLasting(Throwable failure) {
        return RedisErrors.isRefusal(failure)
                && !(Stages.unwrap(failure) instanceof UnfitServerException)
                && !OUTAGE.matcher(RedisErrors.reply(failure)).find();
    }

    private static UnfitServerException unfit(String server, String reply, String grant) {
        String cure;
        if (FORBIDDEN.matcher(reply).find()) {
            cure = "Add this to the ACL rule of its user: " + grant;
        } else if (reply.contains("non deterministic")) {
            cure = "It behaves as Redis 4 does. Upgrade it to Redis 5 or later.";
        } else if (reply.contains("bad lua script")) {
            cure = "Its proxy checks the text of scripts. Set the instance's parameter script_check_enable to 0.";
        } else {
            cure = USE_REDIS;
        }
        return new UnfitServerException(server + " refuses Lockonce's scripts (" + reply + "). " + cure);
    }
}
