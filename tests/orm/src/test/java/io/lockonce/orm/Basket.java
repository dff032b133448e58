package io.lockonce.orm;

import jakarta.persistence.Cacheable;
import jakarta.persistence.CascadeType;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OrderColumn;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.CacheConcurrencyStrategy;
import org.hibernate.annotations.ListIndexBase;

/** Has each kind of collection, and is kept in the second-level cache. */
@Entity
@Cacheable
@Cache(usage = CacheConcurrencyStrategy.READ_WRITE)
class Basket {

    @Id
    long id;

    int total;

    @OneToMany(mappedBy = "basket", cascade = CascadeType.ALL)
    @Cache(usage = CacheConcurrencyStrategy.READ_WRITE)
    List<Item> items = new ArrayList<>();

    @ElementCollection
    Set<String> coupons = new HashSet<>();

    @ElementCollection
    @OrderColumn(name = "place")
    List<String> notes = new ArrayList<>();

    @ElementCollection
    Map<String, Integer> prices = new HashMap<>();

    @ElementCollection
    @OrderColumn(name = "place")
    @ListIndexBase(1)
    List<Stop> stops = new ArrayList<>();

    @Embeddable
    static class Stop {
        String town;
    }

    @Entity(name = "Item")
    static class Item {

        @Id
        long id;

        @ManyToOne
        Basket basket;
    }
}
