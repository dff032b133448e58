package io.lockonce.integrations;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** An application with both starters. Unlike an {@link App}, it has no name, no database and no setting. */
final class BareApp {

    private final List<Class<?>> beans;
    private final List<Library> libraries = new ArrayList<>(List.of(Library.CORE, Library.LOCKS));
    private final List<String> settings = new ArrayList<>(List.of("server.address=127.0.0.1", "server.port=0"));
    private boolean lockonce = true;

    BareApp(Class<?>... beans) {
        this.beans = List.of(beans);
    }

    BareApp with(Library... more) {
        libraries.addAll(List.of(more));
        return this;
    }

    BareApp set(String... more) {
        settings.addAll(List.of(more));
        return this;
    }

    BareApp withoutLockonce() {
        lockonce = false;
        return this;
    }

    ConfigurableApplicationContext start() {
        String excluded = Library.autoConfigurationsOutside(libraries) + (lockonce ? "" : "," + Library.lockonce());
        return new SpringApplicationBuilder(
                        Stream.concat(beans.stream(), Stream.of(App.Base.class)).toArray(Class<?>[]::new))
                .web(libraries.contains(Library.MVC) ? WebApplicationType.SERVLET : WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .logStartupInfo(false)
                .registerShutdownHook(false)
                .properties(settings.toArray(String[]::new))
                .properties("spring.autoconfigure.exclude=" + excluded, "server.shutdown=immediate")
                .run();
    }

    /** Returns the message of the exception that stops the start, without those of its causes. */
    String refusal() {
        return Causes.of(() -> start().close()).get(0).getMessage();
    }
}
