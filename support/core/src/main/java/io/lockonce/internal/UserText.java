package io.lockonce.internal;

import java.util.Locale;
import java.util.ResourceBundle;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * What an exception knows about its text for end users.
 *
 * @param own returns the application's text for a code, or null if it has none
 * @param locale the user's
 * @param hidesDetail whether the text also stands in for the exception's message
 */
public record UserText(BiFunction<String, Locale, @Nullable String> own, Locale locale, boolean hidesDetail) {

    /** Returns the given one, or else one that has only the built-in texts. */
    public static UserText orBuiltIn(@Nullable UserText known) {
        return known != null ? known : new UserText((code, locale) -> null, Locale.getDefault(), false);
    }

    /** Returns the application's text, or else the bundle's, which is in Chinese or English. */
    public String resolve(String bundle, String code, Locale wanted) {
        String text = own.apply(code, wanted);
        if (text != null) {
            return text;
        }
        // Asking for any other language would fall back to the JVM's, and fill a cache with what clients send.
        Locale language = wanted.getLanguage().equals("zh") ? Locale.CHINESE : Locale.ROOT;
        return ResourceBundle.getBundle(bundle, language).getString(code);
    }

    /** Returns a copy for this user. A detail that it hides is added to the exception, so that stack traces keep it. */
    public UserText shownTo(Locale user, boolean hideDetail, Throwable exception) {
        if (hideDetail && !hidesDetail) {
            Throwable detail = new Throwable(exception.getMessage());
            detail.setStackTrace(new StackTraceElement[0]);
            exception.addSuppressed(detail);
        }
        return new UserText(own, user, hidesDetail || hideDetail);
    }
}
