package io.lockonce.idempotent.web;

import io.lockonce.idempotent.internal.result.ResultFormat;
import io.lockonce.idempotent.internal.result.ResultFormats;
import io.lockonce.idempotent.internal.result.StoredResult;
import io.lockonce.support.advice.AdvisedMethod;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.ui.ModelMap;
import org.springframework.util.Assert;
import org.springframework.util.CollectionUtils;
import org.springframework.web.servlet.mvc.support.RedirectAttributes;

/** Stores a view's name, and the text that a redirect carries along. */
public final class ViewFormat implements ResultFormat {

    private final ResultFormat format;
    private final @Nullable RedirectAttributes redirect;
    private final boolean hasModel;

    /** Creates the format for one call of a handler. */
    public ViewFormat(AdvisedMethod method, List<@Nullable Object> arguments) {
        format = method.beans().getBean(ResultFormats.class).format(ResolvableType.forClass(Page.class), Page.class);
        redirect = CollectionUtils.findValueOfType(arguments, RedirectAttributes.class);
        hasModel = arguments.stream()
                .anyMatch(argument -> argument instanceof ModelMap && !(argument instanceof RedirectAttributes));
    }

    @Override
    public StoredResult write(@Nullable Object result) throws Exception {
        String view = (String) result;
        Assert.state(!hasModel || (view != null && view.startsWith("redirect:")), "A view's model cannot be stored");
        return format.write(
                redirect == null
                        ? new Page(view, Map.of(), Map.of())
                        : new Page(view, texts(redirect.asMap()), texts(redirect.getFlashAttributes())));
    }

    @Override
    public @Nullable Object read(StoredResult stored) throws Exception {
        Page page = (Page) Objects.requireNonNull(format.read(stored));
        if (redirect != null) {
            page.attributes().forEach(redirect::addAttribute);
            page.flash().forEach(redirect::addFlashAttribute);
        }
        return page.view();
    }

    private static Map<String, String> texts(Map<String, ?> attributes) {
        Map<String, String> texts = new LinkedHashMap<>();
        attributes.forEach((name, value) -> {
            if (value instanceof String text) {
                texts.put(name, text);
            }
        });
        return texts;
    }

    record Page(@Nullable String view, Map<String, String> attributes, Map<String, String> flash) {}
}
