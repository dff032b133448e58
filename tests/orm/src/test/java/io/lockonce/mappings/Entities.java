package io.lockonce.mappings;

import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.MappedSuperclass;
import jakarta.persistence.Table;
import jakarta.persistence.Version;
import java.time.Instant;
import java.time.LocalDateTime;
import org.hibernate.annotations.Filter;
import org.hibernate.annotations.FilterDef;
import org.hibernate.annotations.Immutable;
import org.hibernate.annotations.ParamDef;
import org.hibernate.annotations.SQLRestriction;
import org.hibernate.annotations.SoftDelete;
import org.hibernate.annotations.SoftDeleteType;
import org.hibernate.annotations.TenantId;
import org.hibernate.type.YesNoConverter;

/** Hibernate's entities, each with other rules. */
final class Entities {
    private Entities() {}

    @MappedSuperclass
    abstract static class Stateful {
        @Id
        Long id;

        String status = "NEW";
        String note;
    }

    @Entity(name = "invoice")
    @SoftDelete
    @FilterDef(name = "regions", parameters = @ParamDef(name = "names", type = String.class))
    @Filter(name = "regions", condition = "region in (:names)")
    static class Invoice extends Stateful {
        @Version
        long lockVersion;

        @TenantId
        String tenant;

        String code;
        String region = "north";
        Long revision;
    }

    @Entity(name = "stamped")
    @SoftDelete(strategy = SoftDeleteType.ACTIVE, converter = YesNoConverter.class)
    static class Stamped extends Stateful {
        @Version
        Instant changed;
    }

    @Entity(name = "coarse")
    @SoftDelete(strategy = SoftDeleteType.TIMESTAMP)
    static class Coarse extends Stateful {
        @Version
        @Column(secondPrecision = 0)
        LocalDateTime changed;
    }

    @Entity(name = "restricted")
    @SQLRestriction("gone = false")
    static class Restricted extends Stateful {
        @Version
        Short version;

        boolean gone;
    }

    /** A read-only view of some invoices, whose restriction says nothing about the others. */
    @Entity(name = "southern")
    @Immutable
    @Table(name = "invoice")
    @SQLRestriction("region = 'south'")
    static class SouthernInvoice {
        @Id
        Long id;
    }

    @Entity(name = "vehicle")
    @Inheritance(strategy = InheritanceType.JOINED)
    @SQLRestriction("gone = false")
    static class Vehicle {
        @Id
        Long id;

        @Version
        int version;

        @TenantId
        String tenant;

        boolean gone;
    }

    @Entity(name = "document")
    @Inheritance(strategy = InheritanceType.TABLE_PER_CLASS)
    abstract static class Document extends Stateful {
        @Version
        int version;

        @TenantId
        String tenant;
    }

    /** Its own table has the columns of its parent too. */
    @Entity(name = "letter")
    static class Letter extends Document {}

    /** Its state is in one table, and its version and rules are in another. */
    @Entity(name = "truck")
    static class Truck extends Vehicle {
        String status = "NEW";
    }
}
