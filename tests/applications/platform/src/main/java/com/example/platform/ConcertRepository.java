package com.example.platform;

import org.springframework.data.jpa.repository.JpaRepository;

interface ConcertRepository extends JpaRepository<Concert, Long> {}
