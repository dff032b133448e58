package io.lockonce.integrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockonce.idempotent.IdempotencyConflictException;
import io.lockonce.idempotent.Idempotent;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import java.util.ArrayList;
import java.util.List;
import org.hibernate.Hibernate;
import org.hibernate.LazyInitializationException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

/** JPA entities as results. */
class EntityResultTest {

    @AutoClose
    private static final App APP = App.of(Pets.class)
            .with(Library.JPA)
            .set("spring.jpa.hibernate.ddl-auto=create")
            .start();

    private final Pets pets = APP.bean(Pets.class);
    private final String id = Runs.newKey();

    @Entity(name = "Owner")
    static class Owner {
        @Id
        String id;

        String password = "hunter2";

        @OneToMany(mappedBy = "owner")
        List<Pet> pets = new ArrayList<>();

        public String getId() {
            return id;
        }

        public String getPassword() {
            return password;
        }
    }

    @Entity(name = "Pet")
    static class Pet {
        @Id
        String id;

        @ManyToOne(fetch = FetchType.LAZY)
        Owner owner;
    }

    static class Pets {
        @Autowired
        private EntityManager entities;

        @Idempotent(name = "register", key = "#id")
        public Owner register(String id) {
            Owner owner = new Owner();
            Pet pet = new Pet();
            owner.id = id;
            owner.pets.add(pet);
            pet.id = id;
            pet.owner = owner;
            entities.persist(owner);
            entities.persist(pet);
            return owner;
        }

        @Idempotent(name = "pet", key = "#id")
        public Pet pet(String id) {
            return entities.find(Pet.class, id);
        }

        @Idempotent(name = "treat", key = "#key")
        public String treat(String key, Pet pet) {
            return Runs.result(key);
        }

        @Idempotent(name = "owner", key = "#id")
        public Owner owner(String id) {
            return entities.find(Owner.class, id);
        }
    }

    @Test
    void aBackReferenceIsReplayed() {
        Owner first = pets.register(id);
        Owner duplicate = pets.register(id);

        assertThat(duplicate).isNotSameAs(first);
        assertThat(duplicate.pets)
                .singleElement()
                .satisfies(pet -> assertThat(pet.owner).isSameAs(duplicate));
    }

    @Test
    void aLazyEntityIsNeitherLoadedNorStored() {
        pets.register(id);
        Pet first = pets.pet(id);
        Pet duplicate = pets.pet(id);

        assertThat(Hibernate.isInitialized(first.owner)).isFalse();
        assertThat(duplicate.owner.getId()).isEqualTo(id);
        assertThatThrownBy(duplicate.owner::getPassword).isInstanceOf(LazyInitializationException.class);
    }

    @Test
    void anEntityWithALazyPartCanBeAPayload() {
        pets.register(id);
        pets.register(id + "b");

        assertThat(pets.treat(id, pets.pet(id))).isEqualTo("run 1");
        assertThat(pets.treat(id, pets.pet(id))).isEqualTo("run 1");
        assertThatThrownBy(() -> pets.treat(id, pets.pet(id + "b"))).isInstanceOf(IdempotencyConflictException.class);
    }

    @Test
    void aLazyCollectionDoesNotLookEmpty() {
        pets.register(id);
        Owner first = pets.owner(id);
        Owner duplicate = pets.owner(id);

        assertThat(Hibernate.isInitialized(first.pets)).isFalse();
        assertThatThrownBy(duplicate.pets::size).isInstanceOf(LazyInitializationException.class);
    }
}
