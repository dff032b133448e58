package io.lockonce.redis;

import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.util.StringUtils;

/** A server's URL. Not parsed by {@link java.net.URI}, which refuses hosts with '_' and echoes passwords in errors. */
record RedisUrl(RedisStandaloneConfiguration server, boolean tls) {

    private static final Pattern FORM = Pattern.compile(
            "redis(?<tls>s)?://(?:(?:(?<user>[^:]*):)?(?<password>.*)@)?"
                    + "(?:(?<host>[\\w.-]+)|\\[(?<ipv6>[\\p{XDigit}:.]+)])"
                    + "(?::(?<port>\\d{1,5}))?(?:/(?<db>\\d{1,9})?)?",
            Pattern.CASE_INSENSITIVE);
    private static final Pattern STRAY_PERCENT = Pattern.compile("%(?!\\p{XDigit}{2})");

    static RedisUrl parse(String url) {
        Matcher parts = FORM.matcher(url.strip());
        if (!parts.matches() || STRAY_PERCENT.matcher(url).find()) {
            throw new IllegalArgumentException("A Redis URL must have the form"
                    + " redis[s]://[[user]:password@]host[:port][/database], with any % in the password as %25.");
        }
        RedisStandaloneConfiguration server = new RedisStandaloneConfiguration(
                parts.group("host") != null ? parts.group("host") : parts.group("ipv6"),
                parts.group("port") != null ? Integer.parseInt(parts.group("port")) : 6379);
        if (StringUtils.hasLength(parts.group("user"))) {
            server.setUsername(StringUtils.uriDecode(parts.group("user"), StandardCharsets.UTF_8));
        }
        if (parts.group("password") != null) {
            server.setPassword(StringUtils.uriDecode(parts.group("password"), StandardCharsets.UTF_8));
        }
        if (parts.group("db") != null) {
            server.setDatabase(Integer.parseInt(parts.group("db")));
        }
        return new RedisUrl(server, parts.group("tls") != null);
    }

    Address address() {
        return new Address(server.getHostName(), server.getPort());
    }
}
