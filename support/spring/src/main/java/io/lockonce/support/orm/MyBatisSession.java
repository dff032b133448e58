package io.lockonce.support.orm;

import java.util.Optional;
import org.apache.ibatis.session.SqlSession;
import org.mybatis.spring.SqlSessionHolder;

/** MyBatis caches the results of queries, and does not track changes, so its cache can simply be emptied. */
record MyBatisSession(SqlSession session) implements OrmSession {
    static Optional<OrmSession> in(Object resource) {
        return resource instanceof SqlSessionHolder holder
                ? Optional.of(new MyBatisSession(holder.getSqlSession()))
                : Optional.empty();
    }

    @Override
    public void catchUp() {
        session.clearCache();
    }

    @Override
    public void reload(String table, String column, Object id) {
        session.clearCache();
    }

    @Override
    public void flushBatches() {
        session.flushStatements();
    }
}
