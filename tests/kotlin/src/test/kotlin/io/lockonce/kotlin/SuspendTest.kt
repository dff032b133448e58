package io.lockonce.kotlin

import io.lockonce.idempotent.Idempotent
import io.lockonce.lock.LockHandle
import io.lockonce.lock.LockLostException
import io.lockonce.lock.LockTimeoutException
import io.lockonce.lock.spring.DistributedLock
import io.lockonce.lock.spring.OnTimeout
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.reactor.ReactorContext
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import org.springframework.boot.SpringApplication
import org.springframework.boot.autoconfigure.EnableAutoConfiguration
import java.util.concurrent.atomic.AtomicInteger

@EnableAutoConfiguration
open class Service {
    @DistributedLock(key = "#key")
    open suspend fun locked(
        key: String,
        work: suspend () -> Any,
    ): Any = work()

    @DistributedLock(key = "#key", waitTime = "0")
    open suspend fun token(key: String): Long =
        currentCoroutineContext()[ReactorContext]!!.context.get(LockHandle::class.java).fencingToken()

    @DistributedLock(key = "#key", waitTime = "0", onTimeout = OnTimeout.SKIP)
    open suspend fun count(
        key: String,
        runs: AtomicInteger,
    ) {
        runs.incrementAndGet()
    }

    @DistributedLock(maxHold = "500ms")
    open suspend fun hang(stopped: CompletableDeferred<Unit>) {
        try {
            awaitCancellation()
        } finally {
            stopped.complete(Unit)
        }
    }

    @DistributedLock(key = "#key")
    open fun tokens(key: String): Flow<Long> = flow { repeat(2) { emit(token(key)) } }

    @DistributedLock(key = "#order")
    @Idempotent(name = "charge", key = "#order")
    open suspend fun charge(order: String): String {
        charging.complete(Unit)
        mayFinish.await()
        return "receipt ${charges.incrementAndGet()}"
    }

    companion object {
        val charges = AtomicInteger()
        val charging = CompletableDeferred<Unit>()
        val mayFinish = CompletableDeferred<Unit>()
    }
}

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SuspendTest {
    private val context =
        SpringApplication.run(
            Service::class.java,
        )
    private val service = context.getBean(Service::class.java)

    @AfterAll
    fun close() = context.close()

    @Test
    fun coroutinesOnOneThreadExcludeEachOther(): Unit =
        runBlocking {
            val inside = AtomicInteger()
            val work: suspend () -> Any = {
                val together = inside.incrementAndGet()
                delay(1)
                inside.decrementAndGet()
                together
            }
            assertThat(List(20) { async { service.locked("a", work) } }.awaitAll()).containsOnly(1)
        }

    @Test
    fun nestedCallsAndFlowsReenter(): Unit =
        runBlocking {
            assertThat(service.locked("b") { service.token("b") == service.token("b") }).isEqualTo(true)
            assertThat(service.tokens("b").toList().distinct()).hasSize(1)
        }

    @Test
    fun aCancelReleases(): Unit =
        runBlocking {
            val entered = CompletableDeferred<Unit>()
            val runs = AtomicInteger()
            val holder =
                launch {
                    service.locked("c") {
                        entered.complete(Unit)
                        awaitCancellation()
                    }
                }
            entered.await()
            service.count("c", runs)
            assertThat(runs).hasValue(0)
            holder.cancelAndJoin()
            service.locked("c") { service.count("c", runs) }
            assertThat(runs).hasValue(1)
        }

    @Test
    fun lossCancelsTheCoroutine(): Unit =
        runBlocking {
            val stopped = CompletableDeferred<Unit>()
            assertThat(
                runCatching { service.hang(stopped) }.exceptionOrNull(),
            ).isInstanceOf(LockLostException::class.java)
            stopped.await()
        }

    @Test
    fun idempotentWorkOutlivesACancelUnderItsLockAndRunsOnce(): Unit =
        runBlocking {
            val first = launch { service.charge("order") }
            Service.charging.await()
            first.cancelAndJoin()
            assertThat(
                runCatching { service.token("order") }.exceptionOrNull(),
            ).isInstanceOf(LockTimeoutException::class.java)
            Service.mayFinish.complete(Unit)
            assertThat(List(3) { async { service.charge("order") } }.awaitAll()).containsOnly("receipt 1")
        }
}
