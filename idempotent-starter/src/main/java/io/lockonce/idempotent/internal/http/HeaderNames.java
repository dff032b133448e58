package io.lockonce.idempotent.internal.http;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Sorts the headers of a request by what their names say. */
public final class HeaderNames {

    private static final Pattern IDENTIFYING = Pattern.compile("auth|user|tenant|token|session|jwt|login|credential"
            + "|principal|email|identity|cert|assertion|account|customer|member|merchant|shop|operator|staff"
            + "|employee|(api|app|access"
            + "|client|consumer|subscription).?(key|id|secret)"
            + "|(^|[-_])(uid|sid|org|openid)");

    /** They sound like credentials, but are the same for many users or differ between two tries of one. */
    private static final Pattern NOT_IDENTIFYING =
            Pattern.compile("user-agent|sec-.*|.*[cx]srf.*|.*captcha.*|.*idempotency.*|x-amz-security-token");

    /** They change with each try, or identify the caller, who is compared separately from the payload. */
    private static final Pattern NEVER_COMPARED =
            Pattern.compile("(proxy-)?authorization|cookie|.*[cx]srf.*|.*idempotency.*"
                    + "|(x-)?(request|correlation|trace|span)-?id|trace(parent|state)|baggage|b3|x-b3-.*"
                    + "|sw8.*|x-datadog-.*|newrelic"
                    + "|(x-amzn|uber)-trace-id|x-cloud-trace-context|sentry-trace|elastic-apm-traceparent|x-dynatrace"
                    + "|x-request-start|x-forwarded-(for|proto|port|host|prefix|server|scheme|ssl)|forwarded"
                    + "|via|x-real-ip|cf-(ray|connecting-ip)|cdn-loop|x-envoy-.*"
                    + "|(x-)?(stainless-)?(retry-(count|attempt)|attempt)|amz-sdk-request");

    /** They say how a request travels, and how its reply should look. */
    private static final Pattern TRANSPORT = Pattern.compile("accept.*|content-(length|type|encoding)|transfer-encoding"
            + "|connection|keep-alive|te|upgrade.*|http2-settings|expect|host|user-agent|referer|origin|sec-.*|dnt"
            + "|date|cf-(?!access-).*|(x-)?(timestamp|nonce|sign|signature)|priority|cache-control|pragma"
            + "|postman-token");

    private HeaderNames() {}

    /** Returns the headers or query parameters that could identify a user or a tenant. */
    public static Map<String, List<String>> identifying(Map<String, List<String>> all) {
        return select(
                all,
                name -> IDENTIFYING.matcher(name).find()
                        && !TRANSPORT.matcher(name).matches()
                        && !NOT_IDENTIFYING.matcher(name).matches());
    }

    /** Tells whether a header that a handler asks for by name is a part of its payload. */
    public static boolean isCompared(String name) {
        return !NEVER_COMPARED.matcher(name.toLowerCase(Locale.ROOT)).matches();
    }

    /** Returns the headers that are a part of the payload of a handler which can read any. */
    public static Map<String, ?> compared(Map<String, ?> all) {
        return select(all, name -> isCompared(name) && !TRANSPORT.matcher(name).matches());
    }

    private static <V> Map<String, V> select(Map<String, V> all, Predicate<String> wanted) {
        Map<String, V> selected = new HashMap<>();
        all.forEach((name, value) -> {
            String lowerCase = name.toLowerCase(Locale.ROOT);
            if (wanted.test(lowerCase)) {
                selected.put(selected.containsKey(lowerCase) ? name : lowerCase, value);
            }
        });
        return selected;
    }
}
