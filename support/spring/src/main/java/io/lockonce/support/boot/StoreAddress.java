package io.lockonce.support.boot;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.BeansException;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.util.ClassUtils;

/** Says where a store is, for the log. Whatever could be a password is left out. */
public final class StoreAddress {

    /** A scheme, any user and password, and then plain hosts and a path, up to the options. */
    private static final Pattern URL =
            Pattern.compile("(?:([a-z0-9:+-]+://)(?:[^?;]*@)?)?([\\w.:,\\[\\]/~-]+)(?:[?;][^@]*)?");

    private StoreAddress() {}

    /** Returns " at " and the URL without its credentials and options, or nothing if its form is unusual. */
    public static String ofUrl(@Nullable String url) {
        Matcher parts = URL.matcher(url == null ? "" : url.strip());
        return parts.matches() ? " at " + (parts.group(1) == null ? "" : parts.group(1)) + parts.group(2) : "";
    }

    /** As {@link #ofUrl}, for a data source or a Redis connection factory. It falls back on the client's class. */
    public static String ofClient(Object client) {
        BeanWrapper settings = new BeanWrapperImpl(client);
        Object url = read(settings, "jdbcUrl") != null ? read(settings, "jdbcUrl") : read(settings, "url");
        if (read(settings, "hostName") instanceof String host
                && read(settings, "clusterConfiguration") == null
                && read(settings, "sentinelConfiguration") == null
                && read(settings, "socketConfiguration") == null
                && !hasListOfServers(client)) {
            url = host + ":" + read(settings, "port") + "/" + read(settings, "database");
        }
        String address = url instanceof String text ? ofUrl(text) : "";
        return address.isEmpty()
                ? " through the application's " + ClassUtils.getShortName(ClassUtils.getUserClass(client))
                : address;
    }

    /** Lettuce's factory has no getter for a static primary with replicas, and gives localhost as its host. */
    private static boolean hasListOfServers(Object client) {
        DirectFieldAccessor fields = new DirectFieldAccessor(client);
        return fields.isReadableProperty("configuration")
                && String.valueOf(ClassUtils.getDescriptiveType(fields.getPropertyValue("configuration")))
                        .endsWith(".RedisStaticMasterReplicaConfiguration");
    }

    private static @Nullable Object read(BeanWrapper settings, String property) {
        try {
            return settings.isReadableProperty(property) ? settings.getPropertyValue(property) : null;
        } catch (BeansException unreadable) {
            return null;
        }
    }
}
