-- Text to search terms. Trials and notes go through the same functions.

CREATE OR REPLACE FUNCTION ctdb.words_query(query text) RETURNS tsquery
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN websearch_to_tsquery(
    'ctdb_internal.stemmed',
    regexp_replace(regexp_replace(normalize(query, NFD), '[\u0300-\u036f]', '', 'g'), '[^A-Za-z0-9"-]|(?<=\S)-', ' ', 'g')
);
COMMENT ON FUNCTION ctdb.words_query IS
'A full-text query for ctdb.words, in web-search syntax: words, "a phrase", or, and -word.';

CREATE OR REPLACE FUNCTION ctdb_internal.term_id(term text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (('x' || left(encode(sha256(term::bytea), 'hex'), 15))::bit(60)::bigint % 1000000000)::integer;
COMMENT ON FUNCTION ctdb_internal.term_id IS
'A term''s place in a vector. A hash needs no dictionary, and is the same in every database.';

CREATE OR REPLACE FUNCTION ctdb_internal.lexemes(words text) RETURNS TABLE (lexeme text, place bigint)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT
        -- ALL is a leukaemia. Elsewhere, British spellings fold into American ones.
        CASE word WHEN 'ALL' THEN word ELSE (ts_lexize(
            'ctdb_internal.stems',
            regexp_replace(regexp_replace(lower(word COLLATE "C"), '[ao]e(?=...)', 'e', 'g'), '(?<=...)our(?=s?$)', 'or')
                COLLATE "default"
        ))[1] END,
        place
    FROM string_to_table(ctdb_internal.plain_words(words), ' ') WITH ORDINALITY AS token (word, place)
    WHERE word ~ '[A-Za-z]' AND length(word) <= 60
        AND (word = 'ALL' OR NOT EXISTS (
            SELECT FROM ctdb_internal.stop_words AS stop WHERE stop.word = lower(token.word COLLATE "C") COLLATE "default"
        ))
$$;
COMMENT ON FUNCTION ctdb_internal.lexemes IS 'The stems of a text, without stop words and bare numbers.';

CREATE OR REPLACE FUNCTION ctdb_internal.query_terms(words text, marks text[] DEFAULT '{}', OUT terms integer[], OUT weights real[])
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT array_agg(term), array_agg(occurrences)
    FROM (
        SELECT ctdb_internal.term_id(lexeme) AS term, count(*)::real AS occurrences
        FROM (SELECT lexeme FROM ctdb_internal.lexemes(words) UNION ALL SELECT unnest(marks)) AS found
        GROUP BY 1
    ) AS counted
$$;
COMMENT ON FUNCTION ctdb_internal.query_terms IS
'The terms of a query and how often each occurs. Marks are concept, neg: and metadata terms, which are not stemmed.';

DELETE FROM ctdb_internal.stop_words;
INSERT INTO ctdb_internal.stop_words (word)
SELECT DISTINCT regexp_split_to_table(btrim($words$
    a f g h i j l m n o p q r s u v w y z
    about above across after afterwards again against ago all almost alone along already also although always am among
    amongst an and another any anybody anyhow anyone anything anyway anywhere are around as at be became because become
    becomes becoming been before beforehand behind being below beside besides between beyond both but by came can cannot
    come comes could did didn do does doesn doing don done due during each eg either else elsewhere enough etc even ever
    every everyone everything everywhere except few for former formerly from further get gets getting give given go goes
    going gone got had has have having he hence her here hereafter hereby herein hers herself him himself his how
    however ie if in indeed instead into is it its itself just keep last latter least less made make many may me
    meanwhile might mine more moreover most mostly much must my myself namely neither never nevertheless next no nobody
    none nor not nothing now nowhere of off often on once only onto or other others otherwise our ours ourselves out
    over own per perhaps please put quite rather re said same say says see seem seemed seeming seems seen several shall
    she should show showed shown shows since so some somehow someone something sometime sometimes somewhere still such
    take taken takes than that the their theirs them themselves then thence there thereafter thereby therefore therein
    these they this those though through throughout thus to together too took toward towards under unless until up upon
    us very via was we well went were what whatever when whenever where whereas whereby wherein wherever whether which
    while who whoever whole whom whose why will with within without would yet you your yours yourself
    one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty sixty hundred
    first third yo yr yrs pt pts hx pmh mr mrs dr gentleman lady
$words$, E' \n'), '\s+');
