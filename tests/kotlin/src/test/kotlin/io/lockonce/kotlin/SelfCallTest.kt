package io.lockonce.kotlin

import io.lockonce.lock.spring.DistributedLock
import io.lockonce.support.DirectCall
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.delay
import kotlinx.coroutines.launch
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.junit.jupiter.api.Test
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.ValueSource
import org.springframework.boot.SpringApplication
import org.springframework.boot.autoconfigure.EnableAutoConfiguration

class SelfCallTest {
    @EnableAutoConfiguration
    open class Application

    open class Stock {
        @DistributedLock(name = "stock", key = "#sku")
        open fun deduct(
            sku: String,
            count: Int = 1,
        ) {}

        @DistributedLock(name = "stock", key = "#sku")
        open suspend fun reserve(sku: String) {
            delay(1)
        }
    }

    open class WithDefaultArgument : Stock() {
        open fun buy() = deduct("a")
    }

    open class AfterSuspending : Stock() {
        open suspend fun buy() {
            delay(1)
            reserve("a")
            delay(1)
        }
    }

    open class InSuspendLambda : Stock() {
        open suspend fun buy() = coroutineScope { helper() }

        private suspend fun helper() {
            delay(1)
            reserve("a")
        }
    }

    open class ByReference : Stock() {
        open fun buy(): (String, Int) -> Unit = this::deduct
    }

    open class InObject : Stock() {
        open fun buy(): Runnable =
            object : Runnable {
                override fun run() = helper()
            }

        private fun helper() = deduct("a", 2)
    }

    interface Seller {
        fun deduct(
            sku: String,
            count: Int,
        )

        fun buy() = deduct("a", 1)
    }

    open class InInterface : Seller {
        @DistributedLock
        override fun deduct(
            sku: String,
            count: Int,
        ) {}
    }

    open class InAnotherCoroutine : Stock() {
        @DistributedLock(name = "stock", key = "#sku")
        open suspend fun buy(
            sku: String,
            scope: CoroutineScope,
        ) {
            scope.launch { reserve(sku) }
        }
    }

    open class Safe : Stock() {
        @DistributedLock(name = "stock", key = "#sku")
        open suspend fun buy(sku: String) {
            delay(1)
            reserve(sku)
            coroutineScope {
                delay(1)
                reserve(sku)
            }
            repeat(2) { deduct(sku) }
        }

        override suspend fun reserve(sku: String) {
            delay(1)
            super.reserve(sku)
            delay(1)
        }

        open suspend fun elsewhere(other: Stock) {
            delay(1)
            other.reserve("a")
            other.deduct("a")
            DirectCall.on(this).deduct("a")
        }
    }

    @ParameterizedTest
    @ValueSource(
        classes = [
            WithDefaultArgument::class, AfterSuspending::class, InSuspendLambda::class, ByReference::class,
            InObject::class, InInterface::class, InAnotherCoroutine::class,
        ],
    )
    fun aCallThatSkipsTheLockStopsStartUp(bean: Class<*>) {
        assertThatThrownBy { start(bean) }.hasMessageContainingAll(bean.simpleName, ".buy", "through this")
    }

    @Test
    fun callsUnderTheSameLockOrOnAnotherObjectAreLeftAlone() = start(Safe::class.java)

    private fun start(bean: Class<*>) = SpringApplication(Application::class.java, bean).run().close()
}
