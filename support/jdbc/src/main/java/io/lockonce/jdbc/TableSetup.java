package io.lockonce.jdbc;

import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ClassUtils;

/** What the application has said about one of Lockonce's tables: its name, and who creates it. */
public record TableSetup(TableName name, SchemaMode mode, MigrationTool tool) {

    /** Returns the tool that the application runs. One that is only on the class path has no bean. */
    public static MigrationTool toolOf(ListableBeanFactory beans) {
        if (has(beans, "org.flywaydb.core.Flyway")) {
            return MigrationTool.FLYWAY;
        }
        return has(beans, "liquibase.integration.spring.SpringLiquibase")
                ? MigrationTool.LIQUIBASE
                : MigrationTool.NONE;
    }

    private static boolean has(ListableBeanFactory beans, String type) {
        return ClassUtils.isPresent(type, null)
                && BeanFactoryUtils.beanNamesForTypeIncludingAncestors(
                                        beans, ClassUtils.resolveClassName(type, null), true, false)
                                .length
                        > 0;
    }
}
