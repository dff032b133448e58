package io.lockonce.support.text;

import io.lockonce.support.advice.AdvisedMethod;
import java.lang.annotation.Annotation;
import java.util.Locale;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.MessageSource;
import org.springframework.context.support.AbstractApplicationContext;

/** Finds the application's text for a message code. Where it returns null, the built-in text is used. */
public final class UserMessages implements BiFunction<String, Locale, @Nullable String> {

    private static final Logger log = LoggerFactory.getLogger(UserMessages.class);

    private final BeanFactory beans;

    /** An annotation's {@code message}, or empty. */
    private final String message;

    private UserMessages(BeanFactory beans, String message) {
        this.beans = beans;
        this.message = message.strip();
    }

    /** Returns the texts of the application's {@code MessageSource}. */
    public static UserMessages of(BeanFactory beans) {
        return new UserMessages(beans, "");
    }

    /** Returns the same with an annotation's {@code message} in front, which then answers for every code. */
    public static UserMessages of(AdvisedMethod method, Class<? extends Annotation> annotation, String message) {
        UserMessages messages;
        try {
            messages = new UserMessages(method.beans(), method.resolve(message));
        } catch (IllegalArgumentException e) {
            throw method.refuse(annotation, "has a wrong message.", String.valueOf(e.getMessage()));
        }
        // Only a warning, since the code may be there for the languages that users have.
        if (messages.isCode() && messages.declared(Locale.getDefault()) == null) {
            log.warn(
                    "{} has the message {}, but the MessageSource has no text for that code in {}. Add it to"
                            + " messages.properties, or users will read the built-in text.",
                    method.describe(annotation),
                    messages.message,
                    Locale.getDefault());
        }
        return messages;
    }

    @Override
    public @Nullable String apply(String code, Locale locale) {
        String declared = message.isEmpty() ? null : declared(locale);
        return declared != null ? declared : lookUp(code, locale);
    }

    private boolean isCode() {
        return message.startsWith("{") && message.indexOf('}') == message.length() - 1;
    }

    private @Nullable String declared(Locale locale) {
        if (isCode()) {
            return lookUp(message.substring(1, message.length() - 1).strip(), locale);
        }
        String text = lookUp(message, locale);
        return text != null ? text : message;
    }

    private @Nullable String lookUp(String code, Locale locale) {
        try {
            String text = beans.getBean(AbstractApplicationContext.MESSAGE_SOURCE_BEAN_NAME, MessageSource.class)
                    .getMessage(code, null, null, locale);
            // With use-code-as-default-message, a missing text comes back as its code.
            return code.equals(text) ? null : text;
        } catch (RuntimeException e) {
            // It may read the very store whose failure is being reported.
            log.debug("The MessageSource failed for {}", code, e);
            return null;
        }
    }
}
