package io.lockonce.idempotent.internal.row.hibernate;

import io.lockonce.idempotent.internal.row.EntityMapping;
import jakarta.persistence.EntityManagerFactory;
import org.hibernate.Session;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.orm.jpa.EntityManagerHolder;

/** Makes state machines and versions follow the mappings of Hibernate. */
@AutoConfiguration
@ConditionalOnClass({Session.class, EntityManagerHolder.class})
public final class HibernateRowConfiguration {

    HibernateRowConfiguration() {}

    @Bean
    EntityMapping.Finder lockonceHibernateMappings(ObjectProvider<EntityManagerFactory> factories) {
        return new HibernateMappingFinder(factories);
    }
}
