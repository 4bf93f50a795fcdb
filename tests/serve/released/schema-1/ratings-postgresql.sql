--
-- PostgreSQL database dump
--

\restrict i79TVHcaEBsEXe9buvWBq6DH040YFTH4tS84Xd2zzffizJfD9d6DdbWJArkr4Uw

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: whyrec_events; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.whyrec_events (
    "position" bigint NOT NULL,
    id text,
    "user" text,
    item text NOT NULL,
    "timestamp" double precision NOT NULL,
    basket text,
    quantity double precision,
    event text,
    rating double precision
);


--
-- Name: whyrec_forgotten; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.whyrec_forgotten (
    digest text NOT NULL,
    "position" bigint NOT NULL
);


--
-- Name: whyrec_items; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.whyrec_items (
    item text NOT NULL,
    "position" bigint NOT NULL,
    title text,
    facts json,
    available boolean
);


--
-- Name: whyrec_state; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.whyrec_state (
    version integer NOT NULL,
    name text NOT NULL,
    "position" bigint NOT NULL,
    probe bytea
);


--
-- Data for Name: whyrec_events; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.whyrec_events ("position", id, "user", item, "timestamp", basket, quantity, event, rating) FROM stdin;
1798539524528255	0.0	ann	3	1760000000	\N	\N	\N	5
1798539524552359	0.1	ann	5	1760003600	\N	\N	\N	4
1798539524567520	0.2	1	7	1760007200	\N	\N	\N	5
1798539524641912	\N	\N	4	1760000000	guest	\N	\N	\N
1798539527679288	1.0	ann	9	1760086400	\N	\N	\N	5
1798539527693775	1.1	zoë	1	1760090000	\N	\N	\N	4
1798539527706562	1.2	zoë	12	1760093600	\N	\N	\N	5
1798539527718567	1.3	back	6	1760097200	\N	\N	\N	4
1798539527726972	1.4	3	20	1760100800	\N	\N	\N	5
1798539527737804	\N	zoë	12	1760172800	\N	\N	return	\N
1798539527737805	\N	zoë	8	1760172800	\N	\N	view	\N
\.


--
-- Data for Name: whyrec_forgotten; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.whyrec_forgotten (digest, "position") FROM stdin;
71de5a92a83e63eeda82e1616e20826f6edad87114ec3d240dfeec298f778d21	1798539527619743
6205bf01d76acf90ad17d21722620e032b5f8df3c7f606fd6f98d7228d4168af	1798539527643518
0c819a1aa45eabfd8a1c403f6f4f48f430de1483551ac707c44c3b70b387d36d	1798539527661677
\.


--
-- Data for Name: whyrec_items; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.whyrec_items (item, "position", title, facts, available) FROM stdin;
new	1798539527888191	Silence	{"director": ["Martin Scorsese"]}	\N
4	1798539527888191	\N	\N	f
\.


--
-- Data for Name: whyrec_state; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.whyrec_state (version, name, "position", probe) FROM stdin;
1	0f7ed10a4112499e9c4bb850f6a389d4	1798539527888191	\N
\.


--
-- Name: whyrec_events whyrec_events_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.whyrec_events
    ADD CONSTRAINT whyrec_events_id_key UNIQUE (id);


--
-- Name: whyrec_events whyrec_events_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.whyrec_events
    ADD CONSTRAINT whyrec_events_pkey PRIMARY KEY ("position");


--
-- Name: whyrec_forgotten whyrec_forgotten_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.whyrec_forgotten
    ADD CONSTRAINT whyrec_forgotten_pkey PRIMARY KEY (digest);


--
-- Name: whyrec_items whyrec_items_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.whyrec_items
    ADD CONSTRAINT whyrec_items_pkey PRIMARY KEY (item);


--
-- Name: ix_whyrec_forgotten_position; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_whyrec_forgotten_position ON public.whyrec_forgotten USING btree ("position");


--
-- Name: ix_whyrec_items_position; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_whyrec_items_position ON public.whyrec_items USING btree ("position");


--
-- Name: whyrec_events_by_user; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX whyrec_events_by_user ON public.whyrec_events USING btree ("user", "position");


--
-- PostgreSQL database dump complete
--

\unrestrict i79TVHcaEBsEXe9buvWBq6DH040YFTH4tS84Xd2zzffizJfD9d6DdbWJArkr4Uw

