package io.lockonce.idempotent.internal.transaction;

import io.lockonce.support.advice.AdvisedMethod;
import io.lockonce.support.advice.Supertypes;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;

/**
 * Says once that {@code transactional = false} will not free a connection, because open-in-view holds it.
 *
 * <p>Lockonce does not take the connection from the request's session. The application's later transactions would then
 * run on another connection, and behind a routing data source even in another database.
 */
final class OpenInViewWarning {

    private static final Logger log = LoggerFactory.getLogger(OpenInViewWarning.class);

    private static final String HANDLING_MODE = "spring.jpa.properties.hibernate.connection.handling_mode";
    private static final Set<String> OPEN_IN_VIEW = Set.of(
            "org.springframework.orm.jpa.support.OpenEntityManagerInViewInterceptor",
            "org.springframework.orm.jpa.support.OpenEntityManagerInViewFilter");

    private final AtomicBoolean checked = new AtomicBoolean();

    void checkFor(AdvisedMethod leased) {
        if (checked.compareAndSet(false, true) && holdsConnections(leased.beans())) {
            log.warn(
                    "{} has transactional = false, but JPA's open-in-view is on. After its first transaction, a web"
                            + " request keeps its connection to the end, also during slow outside calls, and can use"
                            + " up the pool. Set spring.jpa.open-in-view=false.",
                    TransactionPlans.name(leased));
        }
    }

    private static boolean holdsConnections(ConfigurableListableBeanFactory beans) {
        String mode = beans.getBean(Environment.class).getProperty(HANDLING_MODE, "");
        return !mode.toUpperCase(Locale.ROOT).contains("RELEASE")
                && Stream.of(beans.getBeanDefinitionNames())
                        .filter(name -> !beans.getBeanDefinition(name).isAbstract())
                        .flatMap(name -> Stream.ofNullable(beans.getType(name, false)))
                        .anyMatch(type -> Supertypes.isAnyOf(type, OPEN_IN_VIEW));
    }
}
