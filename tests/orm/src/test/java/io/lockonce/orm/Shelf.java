package io.lockonce.orm;

import jakarta.persistence.AttributeConverter;
import jakarta.persistence.CascadeType;
import jakarta.persistence.Convert;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.EmbeddedId;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.IdClass;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToOne;
import jakarta.persistence.Version;
import java.io.Serializable;
import java.time.DayOfWeek;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.hibernate.annotations.Fetch;
import org.hibernate.annotations.FetchMode;

/** Has each kind of attribute. Its subclass adds a table, and the other entities here have other kinds of id. */
@Entity
@Inheritance(strategy = InheritanceType.JOINED)
class Shelf extends Identified<Long> {

    @Version
    int version;

    @Enumerated(EnumType.STRING)
    DayOfWeek restocked;

    @Convert(converter = Words.class)
    List<String> tags = new ArrayList<>();

    Place place;

    @ManyToOne(fetch = FetchType.LAZY)
    Product product;

    @OneToOne(mappedBy = "shelf", cascade = CascadeType.PERSIST)
    Sign sign;

    @ElementCollection
    @Fetch(FetchMode.SUBSELECT)
    Set<String> brands = new HashSet<>();

    @Embeddable
    static class Place {
        String aisle;

        @ManyToOne(fetch = FetchType.LAZY)
        Product neighbour;
    }

    @Entity(name = "Fridge")
    static class Fridge extends Shelf {
        Integer degrees;
    }

    @Entity(name = "Sign")
    static class Sign {
        @Id
        long id;

        @OneToOne
        Shelf shelf;
    }

    @Embeddable
    record Position(long shelf, int place) implements Serializable {}

    @Entity(name = "Slot")
    static class Slot {
        @EmbeddedId
        Position position;

        int kilos;
    }

    record HookId(long shelf, int place) implements Serializable {}

    @Entity(name = "Hook")
    @IdClass(HookId.class)
    static class Hook {
        @Id
        long shelf;

        @Id
        int place;

        int kilos;
    }

    static class Words implements AttributeConverter<List<String>, String> {
        @Override
        public String convertToDatabaseColumn(List<String> words) {
            return String.join(" ", words);
        }

        @Override
        public List<String> convertToEntityAttribute(String text) {
            return new ArrayList<>(text == null || text.isEmpty() ? List.of() : List.of(text.split(" ")));
        }
    }
}
