package io.lockonce.orm;

import jakarta.persistence.Id;
import jakarta.persistence.MappedSuperclass;

/** Has a generic id, as Spring Data's base classes do. */
@MappedSuperclass
abstract class Identified<K> {
    @Id
    K id;
}
